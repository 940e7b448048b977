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
  std::string cause = fmt::format("{} {} {} {}{}\n", finding.check, name_of(finding.verdict()), object.kind,
                                  finding.detail("was"), finding.detail("unverified"));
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

std::vector<Cause> causes_in(const Report& report, const std::vector<const Finding*>& findings) {
  std::vector<Cause> causes;
  std::map<std::string, std::size_t> cause_places;
  std::map<std::string, std::size_t> object_places;
  for (const Finding* one : findings) {
    const Finding& finding = *one;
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

std::vector<Block> blocks_by_cause(const Report& report, const std::vector<const Finding*>& findings) {
  std::vector<Block> blocks;
  std::map<std::vector<std::size_t>, std::size_t> places;
  for (Cause& cause : causes_in(report, findings)) {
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
  return blocks;
}

// Objects that have just the same causes share a block, which shows the findings of the first.
std::vector<Block> blocks_by_object(const Report& report, const std::vector<const Finding*>& findings) {
  std::vector<std::vector<const Finding*>> by_object;
  std::map<std::string, std::size_t> object_places;
  for (const Finding* finding : findings) {
    const auto [place, is_new] = object_places.try_emplace(describe(finding->object), by_object.size());
    (is_new ? by_object.emplace_back() : by_object[place->second]).push_back(finding);
  }
  std::vector<Block> blocks;
  std::map<std::string, std::size_t> places;
  for (const auto& own : by_object) {
    std::string causes;
    for (const Finding* finding : own) causes += cause_of(*finding) + '\n';
    const std::size_t place =
        report.lists_in_force() ? blocks.size() : places.try_emplace(std::move(causes), blocks.size()).first->second;
    if (place == blocks.size()) {
      Block& block = blocks.emplace_back();
      for (const Finding* finding : own) block.rows.push_back({finding, part_of(*finding), finding->amounts});
    }
    Row& first = blocks[place].rows[0];
    first.has_other_fixes = first.has_other_fixes || own[0]->fix != first.finding->fix;
    blocks[place].objects.push_back(&own[0]->object);
  }
  for (Block& block : blocks) block.is_one_workload = are_of_one_workload(block.objects);
  return blocks;
}

std::string name_with_webhook(const ObjectRef& object) {
  return object.webhook.empty() ? describe(object) : "webhook " + printable(object.webhook);
}

}  // namespace

std::vector<std::pair<Verdict, std::string>> Block::lines() const {
  std::vector<std::pair<Verdict, std::string>> all;
  for (const Row& row : rows) {
    std::string text = fmt::format("{}{}{}", printable(row.finding->check), row.part.empty() ? "" : ", ", row.part);
    if (row.amounts) text += ": " + amounts_in_words(*row.amounts);
    all.emplace_back(row.finding->verdict(), std::move(text));
  }
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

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

std::vector<std::string> Block::reasons() const {
  const bool has_several_webhooks = std::ranges::any_of(
      rows, [&](const Row& other) { return other.finding->object.webhook != rows[0].finding->object.webhook; });
  std::vector<std::string> all;
  std::set<std::string> seen;
  for (const Row& row : rows) {
    std::string text = (has_several_webhooks ? row.part + ": " : "") + reason_with_deadline(*row.finding);
    if (row.finding->verdict() != Verdict::kInForce && !text.empty() && seen.insert(text).second)
      all.push_back(std::move(text));
  }
  return all;
}

std::vector<Fix> Block::fixes() const {
  std::vector<Fix> all;
  std::set<std::string> seen;
  for (const Row& row : rows) {
    if (const Fix& fix = row.finding->fix; !fix.is_empty() && seen.insert(fix.text()).second) all.push_back(fix);
  }
  return all;
}

std::vector<Block> blocks_of(const Report& report, const std::vector<const Finding*>& findings, Grouping grouping) {
  std::vector<Block> blocks =
      grouping == Grouping::kByCause ? blocks_by_cause(report, findings) : blocks_by_object(report, findings);
  const auto weight_of = [&](const Block& block) {
    const Verdict gravest = block.verdict();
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
  if (report.is_strict()) return {};  // then each is a finding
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
