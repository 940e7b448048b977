#include "areas/gc/results/sums.h"

#include <algorithm>

namespace inforce::gc {
namespace {

void add_seen(SeenCount& sum, SeenCount more) { sum = sum && more ? SeenCount(*sum + *more) : std::nullopt; }

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more, std::size_t longest) {
  for (const T& entry : more) {
    if (list.size() < longest) list.push_back(entry);
  }
}

template <class T>
T& entry_named(Named<T>& entries, const std::string& name, const T& first) {
  const auto found = std::ranges::find(entries, name, &Named<T>::value_type::first);
  return found != entries.end() ? found->second : entries.emplace_back(name, first).second;
}

void add_lingering(std::optional<Lingering>& sum, const Lingering& more) {
  if (!sum || sum->finalizers.empty()) {
    const std::size_t before = sum ? sum->count : 0;
    sum = more;
    sum->count += before;
    return;
  }
  sum->count += more.count;
  sum->from_earlier_runs = sum->from_earlier_runs.value_or(0) + more.from_earlier_runs.value_or(0);
}

void add_up(Deletions& sum, const Deletions& more, std::size_t longest_list) {
  for (const auto count : {&Deletions::spared, &Deletions::requested, &Deletions::accepted, &Deletions::changed,
                           &Deletions::already_gone, &Deletions::failed})
    sum.*count += more.*count;
  for (const auto count : {&Deletions::deleted, &Deletions::stuck, &Deletions::fewer_objects})
    add_seen(sum.*count, more.*count);
  append(sum.failures, more.failures, longest_list);
  for (const auto& [resource, counts] : more.dependants) {
    DependantCounts& own = entry_named(sum.dependants, resource, {0, 0});
    add_seen(own.before, counts.before);
    add_seen(own.after, counts.after);
  }
  if (more.lingering) add_lingering(sum.lingering, *more.lingering);
}

}  // namespace

void add_to(RuleReport& sum, const RuleReport& more, const std::string& namespace_name, std::size_t longest_list) {
  sum.resource = more.resource;
  for (const auto count : {&RuleReport::scanned, &RuleReport::eligible, &RuleReport::selected, &RuleReport::waiting})
    sum.*count += more.*count;
  for (const auto& [fate, count] : more.kept) entry_named<std::size_t>(sum.kept, fate, 0) += count;
  append(sum.preview, more.preview, longest_list);
  append(sum.unseen, more.unseen, longest_list);
  append(sum.missing_rights, more.missing_rights, longest_list);
  append(sum.explained, more.explained, SIZE_MAX);
  for (const std::string& warning : more.warnings) {
    // A selector that matches nothing in one namespace of many is no mistake.
    if (more.scanned > 0) append(sum.warnings, {fmt::format("in {}, {}", namespace_name, warning)}, longest_list);
  }
  if (more.deletions) add_up(sum.deletions ? *sum.deletions : sum.deletions.emplace(), *more.deletions, longest_list);
}

}  // namespace inforce::gc
