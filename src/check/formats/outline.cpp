#include "check/formats/outline.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "check/formats/words.h"

namespace inforce {
namespace {

using Clusters = std::vector<std::size_t>;  // places among the reports, rising

void note_cluster(std::size_t place, Clusters& clusters) {
  if (clusters.empty() || clusters.back() != place) clusters.push_back(place);
}

std::string on_clusters(const Reports& reports, const Clusters& clusters) {
  std::vector<std::string> names;
  for (const std::size_t place : clusters) names.push_back(short_name_of(reports.all[place].origin));
  if (names.size() == 1) return "on " + names[0];
  if (names.size() == reports.all.size() && names.size() > 2) return fmt::format("on all {} clusters", names.size());
  return fmt::format("on {} clusters: {}", names.size(), fmt::join(names, ", "));
}

// Each cluster may lack its evidence for a reason of its own.
Fault row_key_of(const Finding& finding) {
  Fault fault = Fault::of(finding);
  if (finding.verdict() == Verdict::kUnknown) fault.state += gist_of(finding.reason);
  return fault;
}

// The faults that touch just the same clusters make a section, which shows the findings of the first cluster.
std::vector<Section> sections_of(const Reports& reports, std::string_view lead, Grouping grouping) {
  std::map<Fault, Clusters> faults;
  for (std::size_t place = 0; reports.is_fleet && place < reports.all.size(); ++place) {
    for (const Finding& finding : reports.all[place].findings()) note_cluster(place, faults[row_key_of(finding)]);
  }
  std::map<Clusters, std::vector<const Finding*>> shown;
  const Clusters only{0};
  for (std::size_t place = 0; place < reports.all.size(); ++place) {
    for (const Finding& finding : reports.all[place].findings()) {
      const Clusters& clusters = reports.is_fleet ? faults.at(row_key_of(finding)) : only;
      if (clusters[0] == place) shown[clusters].push_back(&finding);
    }
  }
  std::multimap<std::pair<Verdict, std::ptrdiff_t>, Section> by_weight;
  for (const auto& [clusters, findings] : shown) {
    const Report& first = reports.all[clusters[0]];
    Section section{std::string(lead), blocks_of(first, findings, grouping)};
    if (reports.is_fleet) section.heading += " " + on_clusters(reports, clusters);
    if (clusters.size() > 1) section.heading += "; shown, with its fix, for the first";
    const std::pair weight(section.blocks[0].verdict(), -std::ssize(clusters));
    by_weight.emplace(weight, std::move(section));
  }
  std::vector<Section> sections;
  for (auto& [weight, section] : by_weight) sections.push_back(std::move(section));
  return sections;
}

Matrix::Cell cell_of(const Report& report, std::string_view name) {
  const auto area = std::ranges::find(report.areas(), name, &AreaOutcome::name);
  Counts counts;
  Counts known;
  for (const Finding& finding : report.findings()) counts[finding.verdict()] += area_of(finding.check) == name ? 1 : 0;
  for (const Finding& finding : report.known()) known[finding.verdict()] += area_of(finding.check) == name ? 1 : 0;
  if (area == report.areas().end() || (area->has_failed && counts[Verdict::kDrift] == 0))
    return {"failed", Verdict::kUnknown};
  for (const Verdict verdict : std::span(kVerdicts).first(kVerdicts.size() - 1)) {
    if (counts[verdict] > 0) return {fmt::format("{} {}", counts[verdict], name_of(verdict)), verdict};
    if (known[verdict] > 0) return {fmt::format("{} {} (known)", known[verdict], name_of(verdict)), verdict};
  }
  if (area->has_judged) return {"in force", Verdict::kInForce};
  const bool has_gaps =
      std::ranges::any_of(report.not_checked(), [&](const NotChecked& gap) { return area_of(gap.check) == name; });
  return {has_gaps ? "not checked" : "-"};
}

Matrix matrix_of(const Reports& reports) {
  Matrix matrix;
  for (const Report& report : reports.all) {
    for (const AreaOutcome& area : report.areas()) {
      if (std::ranges::count(matrix.areas, area.name) == 0) matrix.areas.push_back(area.name);
    }
  }
  if (matrix.areas.empty()) matrix.areas.emplace_back("all areas");
  for (const Report& report : reports.all) {
    Matrix::Line& line = matrix.lines.emplace_back(Matrix::Line{short_name_of(report.origin)});
    for (const std::string_view area : matrix.areas) line.cells.push_back(cell_of(report, area));
  }
  return matrix;
}

std::vector<GapLine> gaps_of(const Reports& reports) {
  if (!reports.is_fleet) return gap_lines_of(reports.all[0]);
  std::map<std::pair<std::string_view, std::string>, Clusters> gaps;
  for (std::size_t place = 0; place < reports.all.size(); ++place) {
    for (GapLine& line : gap_lines_of(reports.all[place]))
      note_cluster(place, gaps[{line.check, std::move(line.text)}]);
  }
  std::vector<GapLine> lines;
  lines.reserve(gaps.size());
  for (const auto& [gap, clusters] : gaps)
    lines.push_back({gap.first, fmt::format("{} ({})", gap.second, on_clusters(reports, clusters))});
  return lines;
}

// Of all that are there, which is at least one.
std::string describe_origins(const std::vector<std::optional<Origin>>& origins, bool is_fleet) {
  const auto is_there = [](const std::optional<Origin>& origin) { return origin.has_value(); };
  const auto count = std::ranges::count_if(origins, is_there);
  const Origin first = std::ranges::find_if(origins, is_there)->value_or(Origin());
  if (!is_fleet || !first.time) return describe_origin(first);
  return fmt::format("{}, at {}, by inforce {}", count_of(static_cast<std::size_t>(count), "cluster"),
                     format_time(*first.time), printable(first.version));
}

}  // namespace

Outline outline_of(const Reports& reports, Grouping grouping) {
  std::vector<std::optional<Origin>> origins;
  for (const Report& report : reports.all) origins.emplace_back(report.origin);
  Outline outline{.verdict = reports.verdict(),
                  .result = std::string(name_of(reports.verdict())),
                  .counts = counts_in_words(reports.all),
                  .origins = {"Checked: " + describe_origins(origins, reports.is_fleet)},
                  .sections = sections_of(reports, reports.is_fleet ? "Found" : "", grouping),
                  .gaps = gaps_of(reports)};
  if (outline.counts.empty()) outline.result = "nothing to judge";
  if (std::ranges::any_of(reports.all, [](const Report& report) { return !report.known().empty(); }))
    outline.notes.emplace_back("What the baseline knows is only counted; -o json lists it");
  if (reports.is_fleet) {
    outline.matrix = matrix_of(reports);
    // Each context has a namespace of its own, unless one is given.
    std::set<std::string> names;
    for (const Report& report : reports.all) names.insert(printable(report.namespace_name()));
    names.erase("");
    for (std::size_t place = 0; names.size() > 1 && place < reports.all.size(); ++place)
      outline.matrix.lines[place].cluster += fmt::format(" ({})", printable(reports.all[place].namespace_name()));
    if (!names.empty())
      outline.notes.push_back(fmt::format("Only in namespace {}; -A checks all", fmt::join(names, " or ")));
    return outline;
  }
  for (const AreaOutcome& area : reports.all[0].areas()) {
    const std::string_view lead = area.has_failed ? "could not run: " : area.is_applicable ? "" : "not applicable: ";
    outline.notes.push_back(fmt::format("{}: {}{}", area.name, lead, printable(area.note)));
  }
  return outline;
}

Outline outline_of(const Diff& diff, Grouping grouping) {
  constexpr std::array kLeads{"New", "Changed", "Not looked at again", "Cured"};
  Outline outline{.origins = {"Before: " + describe_origins(diff.before, diff.is_fleet),
                              "After: " + describe_origins(diff.after, diff.is_fleet)}};
  if (diff.exit_code == ExitCode::kDrift) {
    outline.verdict = Verdict::kDrift;
    outline.result = "new drift";
  } else if (diff.exit_code == ExitCode::kInForce) {
    outline.verdict = Verdict::kInForce;
    outline.result = "no new drift";
  } else {
    outline.result = "unknown";
  }
  for (const Change change : kChanges) {
    const Reports reports{diff.changes.at(change), diff.is_fleet};
    for (Section& section : sections_of(reports, kLeads.at(static_cast<std::size_t>(change)), grouping)) {
      section.is_past = change >= Change::kUnverified;
      outline.sections.push_back(std::move(section));
    }
    if (diff.count(change) > 0) outline.counts += fmt::format("{} {}, ", diff.count(change), name_of(change));
  }
  outline.counts += fmt::format("{} unchanged", diff.unchanged);
  return outline;
}

}  // namespace inforce
