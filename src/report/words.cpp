#include "report/words.h"

#include "base/text.h"

namespace inforce {

std::string describe(const ObjectRef& object) {
  std::string text(object.kind);
  if (!object.name.empty())
    text += " " + object.namespace_name + (object.namespace_name.empty() ? "" : "/") + object.name;
  if (!object.node.empty() && object.kind != "Node") text += " on " + object.node;
  return printable(text);
}

std::string part_of(const Finding& finding) {
  const ObjectRef& object = finding.object;
  if (object.container.empty() && object.kind == "Pod" && finding.check.starts_with("limits/")) return "(pod)";
  return printable(object.container + object.webhook);
}

std::string format_amount(const std::optional<std::int64_t>& value, Unit unit) {
  if (!value) return "unlimited";
  if (unit == Unit::kPods) return count_of(static_cast<std::size_t>(*value), "pod");
  if (unit == Unit::kBytes) return format_bytes(*value);
  if (unit == Unit::kMillicores) return format_millicores(*value);
  return unit == Unit::kShares ? fmt::format("{} shares", *value) : fmt::format("weight {}", *value);
}

}  // namespace inforce
