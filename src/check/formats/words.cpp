#include "check/formats/words.h"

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
  if (object.is_whole_pod) return "(pod)";
  return printable(object.container + object.webhook);
}

std::string reason_with_deadline(const Finding& finding) {
  const auto& deadline = finding.conclusion.deadline();
  if (!deadline) return finding.reason;
  return fmt::format("{} ({} {})", finding.reason, finding.verdict() == Verdict::kPending ? "drift after" : "due by",
                     format_time(*deadline));
}

std::string format_amount(const std::optional<std::int64_t>& value, Unit unit) {
  if (!value) return "unlimited";
  if (unit == Unit::kPods) return count_of(static_cast<std::size_t>(*value), "pod");
  if (unit == Unit::kBytes) return format_bytes(*value);
  if (unit == Unit::kMillicores) return format_millicores(*value);
  return unit == Unit::kShares ? fmt::format("{} shares", *value) : fmt::format("weight {}", *value);
}

std::string markup_text(std::string_view text) {
  const std::string plain = printable(text);
  std::string escaped;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const std::string_view next = std::string_view(plain).substr(at, 3);
    if (next == "\uFFFE" || next == "\uFFFF") {  // XML has no way to hold these
      escaped += "\uFFFD";
      at += 2;
    } else if (contains("<>&\"'", next.substr(0, 1))) {
      escaped += fmt::format("&#{};", static_cast<int>(plain[at]));
    } else {
      escaped += plain[at];
    }
  }
  return escaped;
}

}  // namespace inforce
