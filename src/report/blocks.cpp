#include "report/blocks.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "report/words.h"

namespace inforce {
namespace {

// A workload's objects have the same fault if the same rule, or the same values, are at odds.
std::string fault_of(const Finding& finding) {
  if (const auto& amounts = finding.amounts)
    return format_amount(amounts->declared, amounts->unit) + format_amount(amounts->actual, amounts->unit);
  std::string rule;
  for (const auto& [name, value] : finding.details)
    rule += name == "rule" || name == "webhook" || name == "policy" ? value + " " : "";
  return rule.empty() ? finding.reason : rule;
}

// Empty if it stands alone.
std::string likeness_of(const Block& block) {
  const ObjectRef& object = *block.objects[0];
  // One dead kubelet or one missing right says the same of every pod, whoever owns it.
  const bool is_no_fault_of_its_own = std::ranges::all_of(block.findings, [](const Finding* finding) {
    return !finding->amounts && finding->verdict == Verdict::kUnknown;
  });
  const bool goes_by_workload = !object.workload.empty() && !is_no_fault_of_its_own;
  std::string text =
      goes_by_workload ? fmt::format("{} {} {}\n", object.kind, object.namespace_name, object.workload) : "";
  for (const Finding* finding : block.findings) {
    if (!goes_by_workload && (finding->amounts || finding->verdict == Verdict::kDrift)) return "";
    text += fmt::format("{} {} {} {}\n", finding->check, name_of(finding->verdict), part_of(*finding),
                        goes_by_workload ? fault_of(*finding) : finding->reason + finding->fix);
  }
  return text;
}

std::vector<Block> by_object(const Report& report) {
  std::vector<Block> blocks;
  std::map<std::string, std::size_t> places;
  for (const Finding& finding : report.findings()) {
    const auto [place, is_new] = places.try_emplace(describe(finding.object), blocks.size());
    if (is_new) blocks.push_back({.objects = {&finding.object}});
    blocks[place->second].findings.push_back(&finding);
  }
  return blocks;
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
  std::map<std::string, std::size_t> places;
  for (Block& block : by_object(report)) {
    const std::string likeness = report.lists_in_force() ? "" : likeness_of(block);
    const std::size_t place =
        likeness.empty() ? blocks.size() : places.try_emplace(likeness, blocks.size()).first->second;
    if (place == blocks.size()) {
      blocks.push_back(std::move(block));
      continue;
    }
    Block& same = blocks[place];
    const ObjectRef& first = *same.objects[0];
    const ObjectRef& next = *block.objects[0];
    same.is_one_workload =
        (same.is_one_workload || same.objects.size() == 1) && !first.workload.empty() &&
        std::tie(first.namespace_name, first.workload) == std::tie(next.namespace_name, next.workload);
    same.objects.push_back(&next);
  }
  const auto weight_of = [&](const Block& block) {
    const Verdict gravest = block.findings[0]->verdict;
    const auto most_urgent = std::ranges::find_if(report.checks(), [&](const CheckDescription& check) {
      return std::ranges::any_of(block.findings, [&](const Finding* finding) {
        return finding->verdict == gravest && finding->check == check.id;
      });
    });
    return std::tuple(gravest, most_urgent - report.checks().begin(), -std::ssize(block.objects));
  };
  std::ranges::stable_sort(blocks, {}, weight_of);
  return blocks;
}

}  // namespace inforce
