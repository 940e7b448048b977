#include "check/formats/blocks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "check/formats/words.h"

namespace inforce {
namespace {

// Findings have one cause if the same rule is at odds or the same is said of them. Wrong values have one only within
// a workload, as each has a repair of its own. A warning has no repair.
std::string cause_of(const Finding& finding) {
  const ObjectRef& object = finding.object;
  std::string cause = fmt::format("{} {} {}\n", finding.check, name_of(finding.verdict()), object.kind);
  if (const auto& amounts = finding.amounts; amounts && finding.verdict() != Verdict::kWarning) {
    return fmt::format("{}{} {} {} {} {} {}", cause, object.namespace_name,
                       object.workload.empty() ? describe(object) : object.workload, part_of(finding),
                       format_amount(amounts->declared, amounts->unit), format_amount(amounts->actual, amounts->unit),
                       finding.detail("file"));
  }
  const std::string rule =
      fmt::format("{}{}{}", finding.detail("rule"), finding.detail("webhook"), finding.detail("policy"));
  return cause + (rule.empty() ? finding.reason : rule);
}

constexpr std::size_t kLongestListOfParts = 36;

struct Cause {
  Row row;
  std::set<std::string> parts;
  std::map<std::size_t, const ObjectRef*> objects;  // by their place in the report
};

std::vector<Cause> causes_in(const Report& report) {
  std::vector<Cause> causes;
  std::map<std::string, std::size_t> cause_places;
  std::map<std::string, std::size_t> object_places;
  for (const Finding& finding : report.findings()) {
    const std::size_t place = report.lists_in_force()
                                  ? causes.size()
                                  : cause_places.try_emplace(cause_of(finding), causes.size()).first->second;
    if (place == causes.size()) causes.push_back({{&finding, part_of(finding), finding.amounts}});
    Cause& cause = causes[place];
    cause.parts.insert(part_of(finding));
    if (const auto& shown = cause.row.amounts;
        shown &&
        (!finding.amounts || shown->declared != finding.amounts->declared || shown->actual != finding.amounts->actual))
      cause.row.amounts.reset();
    cause.row.has_other_fixes = cause.row.has_other_fixes || finding.fix != cause.row.finding->fix;
    cause.objects.emplace(object_places.try_emplace(describe(finding.object), object_places.size()).first->second,
                          &finding.object);
  }
  for (Cause& cause : causes) {
    if (cause.parts.size() == 1) continue;
    cause.row.part = fmt::format("{}", fmt::join(cause.parts, ", "));
    if (cause.row.part.size() > kLongestListOfParts) cause.row.part = fmt::format("({} of them)", cause.parts.size());
  }
  return causes;
}

bool are_of_one_workload(const std::vector<const ObjectRef*>& objects) {
  const ObjectRef& first = *objects[0];
  return objects.size() > 1 && !first.workload.empty() && std::ranges::all_of(objects, [&](const ObjectRef* other) {
           return std::tie(other->namespace_name, other->workload) == std::tie(first.namespace_name, first.workload);
         });
}

std::string name_with_webhook(const ObjectRef& object) {
  return object.webhook.empty() ? describe(object) : "webhook " + printable(object.webhook);
}

}  // namespace

std::string Block::title() const {
  const ObjectRef& first = *objects[0];
  if (objects.size() == 1) return describe(first);
  const std::string count = fmt::format("{}, such as {}", count_of(objects.size(), lowercase(first.kind)),
                                        describe({.name = first.name, .node = first.node}).substr(1));
  if (!is_one_workload) return printable(count);
  const auto owner = split(first.workload, '/');
  return fmt::format("{}: {}", describe({std::string(owner.front()), first.namespace_name, std::string(owner.back())}),
                     printable(count));
}

std::vector<Block> blocks_of(const Report& report) {
  std::vector<Block> blocks;
  std::map<std::vector<std::size_t>, std::size_t> places;
  for (Cause& cause : causes_in(report)) {
    std::vector<std::size_t> key;
    std::vector<const ObjectRef*> objects;
    for (const auto& [number, object] : cause.objects) {
      key.push_back(number);
      objects.push_back(object);
    }
    const auto [place, is_new] = places.try_emplace(std::move(key), blocks.size());
    if (is_new) blocks.push_back({.objects = objects, .is_one_workload = are_of_one_workload(objects)});
    blocks[place->second].rows.push_back(std::move(cause.row));
  }
  const auto weight_of = [&](const Block& block) {
    const Verdict gravest = block.rows[0].finding->verdict();
    const auto most_urgent = std::ranges::find_if(report.checks(), [&](const Check& check) {
      return std::ranges::any_of(block.rows, [&](const Row& row) {
        return row.finding->verdict() == gravest && row.finding->check == check.id;
      });
    });
    return std::tuple(gravest, most_urgent - report.checks().begin(), -std::ssize(block.objects));
  };
  std::ranges::stable_sort(blocks, {}, weight_of);
  return blocks;
}

std::vector<GapLine> gap_lines_of(const Report& report) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::vector<const ObjectRef*>> causes;
  for (const NotChecked& gap : report.not_checked()) causes[{gap.check, gap.reason, gap.right}].push_back(&gap.object);
  std::vector<GapLine> lines;
  for (const auto& [cause, objects] : causes) {
    const auto& [check, reason, right] = cause;
    std::string text = objects[0]->kind == "Cluster" ? "" : name_with_webhook(*objects[0]);
    if (objects.size() > 1) text += fmt::format(" and {} more", objects.size() - 1);
    text += (text.empty() ? "" : ": ") + printable(reason);
    if (!right.empty()) text += fmt::format("; it takes the right `{}`", printable(right));
    lines.push_back({check, std::move(text)});
  }
  return lines;
}

}  // namespace inforce
