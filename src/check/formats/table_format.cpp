#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/text.h"
#include "check/formats/blocks.h"
#include "check/formats/formats.h"
#include "check/formats/words.h"
#include "check/formats/wrap.h"

namespace inforce {
namespace {

constexpr std::size_t kMostNamesShown = 3;
constexpr std::size_t kWidestPartColumn = 36;

std::string in_words(const Counts& counts) {
  std::vector<std::string> words;
  for (const Verdict verdict : kVerdicts) {
    if (counts[verdict] > 0)
      words.push_back(
          fmt::format("{} {}", counts[verdict], verdict == Verdict::kInForce ? "in force" : name_of(verdict)));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

class Table {
 public:
  Table(const Report& report, bool in_colour, const Output& out)
      : report_(report), blocks_(blocks_of(report)), in_colour_(in_colour), out_(out) {
    bool has_containers = false;
    bool has_webhooks = false;
    for (const Finding& finding : report.findings()) {
      check_width_ = std::max(check_width_, finding.check.size());

      has_amounts_ = has_amounts_ || finding.amounts;
      has_webhooks = has_webhooks || !finding.object.webhook.empty();
      has_containers = has_containers || (finding.object.webhook.empty() && !part_of(finding).empty());
    }
    for (const Block& block : blocks_) {
      for (const Row& one : block.rows)
        part_width_ = std::max(part_width_, std::min(one.part.size(), kWidestPartColumn));
    }
    if (has_containers || has_webhooks)
      part_heading_ = !has_webhooks ? "CONTAINER" : has_containers ? "PART" : "WEBHOOK";
  }

  void write() const {
    if (!report_.findings().empty())
      row("VERDICT ", "CHECK", part_heading_, has_amounts_ ? "DECLARED" : "", has_amounts_ ? "ACTUAL" : "");
    for (const Block& block : blocks_) write_block(block);
    for (const AreaOutcome& area : report_.areas()) {
      out_(wrap("", fmt::format("{}: {}{}", area.name,
                                area.has_failed      ? "could not run: "
                                : area.is_applicable ? ""
                                                     : "not applicable: ",
                                printable(area.note))));
    }
    // With --strict, each is a row above.
    for (const GapLine& line : report_.is_strict() ? std::vector<GapLine>() : gap_lines_of(report_))
      out_(wrap("not checked: ", fmt::format("{}: {}", line.check, line.text)));
    write_summary();
  }

 private:
  [[nodiscard]] std::string styled(std::string_view text, std::string_view style) const {
    return in_colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
  }

  [[nodiscard]] std::string in_colour_of(Verdict verdict, std::string_view text) const {
    constexpr std::array kStyles{"1;31", "35", "36", "33", "32"};
    return styled(text, kStyles.at(static_cast<std::size_t>(verdict)));
  }

  void row(std::string_view verdict, std::string_view check, std::string_view part, std::string_view declared,
           std::string_view actual) const {
    std::string line = fmt::format("{}  {:{}}  {:{}}", verdict, check, check_width_, part, part_width_);
    if (part.size() > part_width_ && !declared.empty())
      line += fmt::format("\n{:{}}", "", 14 + check_width_ + part_width_);
    out_(fmt::format("  {}\n", trim(fmt::format("{}  {:13}  {}", line, declared, actual))));
  }

  void write_heading(const Block& block) const {
    if (block.is_one_workload) {
      out_(styled(trim(wrap("", block.title())), "1") + "\n");
      return;
    }
    for (const ObjectRef* object : std::span(block.objects).first(std::min(block.objects.size(), kMostNamesShown)))
      out_(styled(trim(wrap("", describe(*object))), "1") + "\n");
    if (block.objects.size() > kMostNamesShown)
      out_(fmt::format("and {} more (--all lists them), each with:\n", block.objects.size() - kMostNamesShown));
  }

  void write_block(const Block& block) const {
    write_heading(block);
    const bool has_several_webhooks = std::ranges::any_of(block.rows, [&](const Row& other) {
      return other.finding->object.webhook != block.rows[0].finding->object.webhook;
    });
    std::vector<std::string> reasons;
    std::vector<std::string> fixes;
    const Row* last = nullptr;
    const auto add_once = [](std::vector<std::string>& texts, const std::string& text) {
      if (!text.empty() && !is_among(text, texts)) texts.push_back(text);
    };
    for (const Row& one : block.rows) {
      const Finding& finding = *one.finding;
      const auto& amounts = one.amounts;
      if (finding.verdict() != Verdict::kInForce)
        add_once(reasons, (has_several_webhooks ? one.part + ": " : "") + reason_with_deadline(finding));
      add_once(fixes, finding.fix.text());
      // A node's orphans differ only in their reasons.
      if (!amounts && last != nullptr && last->finding->check == finding.check &&
          last->finding->verdict() == finding.verdict() && last->part == one.part)
        continue;
      last = &one;
      row(in_colour_of(finding.verdict(), fmt::format("{:8}", name_of(finding.verdict()))), finding.check, one.part,
          amounts ? format_amount(amounts->declared, amounts->unit) : "",
          amounts ? format_amount(amounts->actual, amounts->unit) : "");
    }
    for (const std::string_view reason : reasons) out_(wrap("  why: ", printable(reason)));
    for (const std::string_view fix : fixes) out_(wrap_command("  fix: ", printable(fix)));
    if (std::ranges::any_of(block.rows, &Row::has_other_fixes))
      out_("       That is for the first; --all gives each its own.\n");
    out_("\n");
  }

  void write_summary() const {
    const std::string counts = counts_in_words(report_);
    if (counts.empty()) return;
    const std::string& name = report_.namespace_name();
    const std::string namespaced = in_words(report_.namespaced());
    if (!name.empty() || !namespaced.empty())
      out_(wrap(name.empty() ? "In namespaces: " : fmt::format("In namespace {}: ", printable(name)),
                namespaced.empty() ? "nothing was judged" : namespaced));
    if (!report_.cluster_wide().is_empty()) out_(wrap("Cluster-wide: ", in_words(report_.cluster_wide())));
    out_(fmt::format("Verdict: {} ({})\n", in_colour_of(report_.verdict(), name_of(report_.verdict())), counts));
  }

  const Report& report_;
  std::vector<Block> blocks_;
  bool in_colour_;
  const Output& out_;
  bool has_amounts_ = false;
  std::string_view part_heading_;
  std::size_t check_width_ = 0;
  std::size_t part_width_ = std::string_view("CONTAINER").size();
};

}  // namespace

void write_table(const Report& report, bool in_colour, const Output& out) { Table(report, in_colour, out).write(); }

std::string counts_in_words(const Report& report) {
  std::vector<std::string> counts{in_words(report.namespaced() + report.cluster_wide())};
  std::erase(counts, "");
  if (report.ignored() > 0) counts.push_back(fmt::format("{} ignored", report.ignored()));
  if (!report.not_checked().empty() && !report.is_strict())
    counts.push_back(fmt::format("{} not checked", report.not_checked().size()));
  return fmt::format("{}", fmt::join(counts, ", "));
}

}  // namespace inforce
