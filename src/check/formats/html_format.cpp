#include <algorithm>

#include "base/text.h"
#include "check/formats/blocks.h"
#include "check/formats/formats.h"
#include "check/formats/words.h"

namespace inforce {
namespace {

constexpr std::size_t kMostNamesListed = 1000;

// The page may run this script and load nothing. The hash is that of its text, in base64.
constexpr std::string_view kScriptHash = "sha256-SOotrgcoOUyJ0+8/b8Qtz7ylBPjQoMNOi3iXNFvYuJY=";
constexpr std::string_view kScript = R"js(
const form = document.forms[0];
function filter() {
  const words = form.text.value.toLowerCase().split(' ');
  let shown = 0;
  for (const row of document.querySelectorAll('#findings tbody tr')) {
    const text = row.textContent.toLowerCase();
    row.hidden = !form[row.className].checked || !row.dataset.check.startsWith(form.area.value) ||
        !words.every(word => text.includes(word));
    shown += !row.hidden;
  }
  form.shown.value = shown + (shown == 1 ? ' row' : ' rows');
}
form.oninput = filter;
form.onsubmit = () => false;
filter();
)js";

constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif; --line: #8885 }
body { max-width: 90rem; margin: 1.5rem auto; padding: 0 1rem }
h1 { font-size: 1.6rem; margin: 0 } h1 b, td:first-child, label b { color: var(--tone) }
.drift { --tone: #e0352b } .unknown { --tone: #a352cc } .pending { --tone: #1f86c9 }
.warning { --tone: #b87a00 } .in-force { --tone: #1e9450 }
form, form p { display: flex; flex-wrap: wrap; gap: .6rem; align-items: center } form p { width: 100%; margin: 0 }
label[class] { border: 1px solid var(--line); border-left: 4px solid var(--tone); border-radius: 4px;
  padding: .4rem .8rem }
label b { font-size: 1.4rem } input, select { font: inherit }
table { border-collapse: collapse; width: 100%; margin: 1rem 0 }
th, td { text-align: left; vertical-align: top; padding: .45rem .6rem; border-bottom: 1px solid var(--line) }
td:first-child { font-weight: 600; white-space: nowrap } #findings { table-layout: fixed; min-width: 60rem }
td, li { overflow-wrap: anywhere } small, code { display: block } small { opacity: .75 }
code { margin-top: .3rem; padding: .2rem .4rem; background: #8882; font-size: .85rem }
)css";

std::string element(std::string_view name, std::string_view text) {
  return text.empty() ? "" : fmt::format("<{0}>{1}</{0}>", name, markup_text(text));
}

std::string objects_of(const Block& block, bool lists_them) {
  if (block.objects.size() == 1 || !lists_them) return markup_text(block.title());
  std::string names;
  for (const ObjectRef* object : std::span(block.objects).first(std::min(block.objects.size(), kMostNamesListed)))
    names += element("li", describe(*object));
  if (block.objects.size() > kMostNamesListed) names += element("li", "and more; -o json has them all");
  return fmt::format("<details>{}<ul>{}</ul></details>", element("summary", block.title()), names);
}

std::string basis_of(const Finding& finding) {
  const Evidence& evidence = finding.conclusion.evidence();
  return fmt::format("{}{}{}", name_of(evidence.basis), evidence.source.empty() ? "" : ": ", evidence.source);
}

// Where nothing is measured, what the check asks for stands beside what was found.
std::string row_of(const Report& report, const Block& block, const Row& row) {
  const Finding& finding = *row.finding;
  const auto check = std::ranges::find(report.checks(), finding.check, &Check::id);
  const auto& amounts = row.amounts;
  const std::string declared = amounts                          ? format_amount(amounts->declared, amounts->unit)
                               : check == report.checks().end() ? ""
                                                                : std::string(check->summary);
  const std::string actual = amounts ? element("b", format_amount(amounts->actual, amounts->unit)) +
                                           element("small", reason_with_deadline(finding))
                                     : markup_text(reason_with_deadline(finding));
  return fmt::format(R"(<tr class="{0}" data-check="{1}"><td>{0}<td>{2}{3}<td>{1}<td>{4}<td>{5}<td>{6}{7}{8})",
                     name_of(finding.verdict()), finding.check, objects_of(block, &row == block.rows.data()),
                     element("small", row.part), amounts ? element("b", declared) : markup_text(declared), actual,
                     element("small", basis_of(finding)), element("code", finding.fix.text()), "\n");
}

void write_summary(const Report& report, Time now, const Output& out) {
  out(fmt::format("<h1 class=\"{0}\">inforce: <b>{0}</b></h1>\n<p>{1}; {2} ignored\n<table id=\"areas\">\n",
                  name_of(report.verdict()), format_time(now), count_of(report.ignored(), "finding")));
  std::string choices;
  for (const AreaOutcome& area : report.areas()) {
    out(fmt::format("<tr><td>{}<td>{}<td>{}\n", area.name, area.status(), markup_text(area.note)));
    choices += element("option", area.name);
  }
  for (const GapLine& line : gap_lines_of(report))
    out(fmt::format("<tr class=\"not-checked\"><td>{}<td>not checked<td>{}\n", line.check, markup_text(line.text)));
  out("</table>\n<form><p>\n");
  for (const Verdict verdict : kVerdicts)
    out(fmt::format("<label class=\"{0}\"><input type=\"checkbox\" name=\"{0}\" checked> <b>{1}</b> {0}</label>\n",
                    name_of(verdict), report.count(verdict)));
  out(fmt::format(R"(<p><select name="area" aria-label="Area"><option value="">all areas</option>{}</select>
<input type="search" name="text" aria-label="Search" placeholder="Search" size="30"> <output name="shown"></output>
</form>
)",
                  choices));
}

}  // namespace

void write_html(const Report& report, Time now, const Output& out) {
  out(fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src '{}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>inforce: {}</title>
<style>{}</style>
)",
                  kScriptHash, name_of(report.verdict()), kStyle));
  write_summary(report, now, out);
  out(R"(<table id="findings"><thead><tr><th width="6%">Verdict<th width="18%">Object<th width="13%">Check
<th width="12%">Declared<th width="23%">Actual<th>Evidence and fix<tbody>
)");
  for (const Block& block : blocks_of(report)) {
    for (const Row& row : block.rows) out(row_of(report, block, row));
  }
  out(fmt::format(
      "</table>\n{}<script>{}</script>\n</html>\n",
      report.lists_in_force() ? "" : "<p><small>What is in force is counted, and listed only with --all.</small>\n",
      kScript));
}

}  // namespace inforce
