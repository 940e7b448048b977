#include "check/formats/words.h"

#include <fmt/ranges.h>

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
  if (const std::string_view was = finding.detail("was"); !was.empty())
    return fmt::format("{} (it was {})", finding.reason, was);
  if (const std::string_view why = finding.detail("unverified"); !why.empty())
    return fmt::format("{} (it may still be so, as {})", finding.reason, why);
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

std::string amounts_in_words(const Amounts& amounts) {
  return fmt::format("{} declared, {} actual", format_amount(amounts.declared, amounts.unit),
                     format_amount(amounts.actual, amounts.unit));
}

std::string short_name_of(const Origin& origin) {
  if (!origin.cluster) return "files or hosts";
  return printable(origin.cluster->context.empty() ? origin.cluster->server : origin.cluster->context);
}

std::string describe_origin(const Origin& origin) {
  if (!origin.time) return "a report that names neither its cluster nor its time";
  const auto& cluster = origin.cluster;
  const bool has_both = cluster && !cluster->context.empty() && !cluster->server.empty();
  return fmt::format("{}{}{}, at {}, by inforce {}", cluster ? "cluster " : "", short_name_of(origin),
                     has_both ? fmt::format(" ({})", printable(cluster->server)) : "", format_time(*origin.time),
                     printable(origin.version));
}

std::string counts_in_words(const Counts& counts) {
  std::vector<std::string> words;
  for (const Verdict verdict : kVerdicts) {
    if (counts[verdict] > 0)
      words.push_back(
          fmt::format("{} {}", counts[verdict], verdict == Verdict::kInForce ? "in force" : name_of(verdict)));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string counts_in_words(std::span<const Report> reports) {
  Counts counts;
  std::size_t known = 0;
  std::size_t ignored = 0;
  std::size_t not_checked = 0;
  for (const Report& report : reports) {
    counts = counts + report.namespaced() + report.cluster_wide();
    known += report.known().size();
    ignored += report.ignored();
    not_checked += report.is_strict() ? 0 : report.not_checked().size();
  }
  std::vector<std::string> words{counts_in_words(counts)};
  std::erase(words, "");
  if (known > 0) words.push_back(fmt::format("{} known", known));
  if (ignored > 0) words.push_back(fmt::format("{} ignored", ignored));
  if (not_checked > 0) words.push_back(fmt::format("{} not checked", not_checked));
  return fmt::format("{}", fmt::join(words, ", "));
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
