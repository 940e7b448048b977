// Collects findings, and says what they come to.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "check/finding.h"
#include "check/ignore.h"

namespace inforce {

enum class ExitCode { kInForce = 0, kDrift = 1, kError = 2, kUnknown = 3 };

struct AreaOutcome {
  std::string_view name;
  bool is_applicable = true;
  std::string note;  // what was judged, or why nothing was
  bool has_failed = false;

  [[nodiscard]] std::string_view status() const {
    return has_failed ? "failed" : is_applicable ? "checked" : "not-applicable";
  }
};

// Findings by verdict.
struct Counts {
  std::array<std::size_t, kVerdicts.size()> by_verdict{};

  std::size_t& operator[](Verdict verdict) { return by_verdict.at(static_cast<std::size_t>(verdict)); }
  std::size_t operator[](Verdict verdict) const { return by_verdict.at(static_cast<std::size_t>(verdict)); }
  [[nodiscard]] bool is_empty() const { return *this == Counts(); }
  Counts operator+(Counts other) const;
  bool operator==(const Counts&) const = default;
};

struct ReportOptions {
  bool lists_in_force = false;
  bool is_strict = false;  // what was not checked is unknown
};

class Report {
 public:
  // `checks` come in the order in which people should see their findings.
  explicit Report(IgnoreList ignores = {}, ReportOptions options = {}, std::vector<Check> checks = {})
      : ignores_(std::move(ignores)), options_(options), checks_(std::move(checks)) {}

  // With the same settings, for one area to fill apart from the others.
  [[nodiscard]] Report empty_part(bool is_strict = false) const;
  void absorb(Report&& part);

  void add(Finding finding);
  // The same gap of the same object counts once.
  void skip(NotChecked gap);
  // For pods' findings that are in force and that nobody has asked to see, which are costly to spell out.
  void count_in_force(std::size_t count) { namespaced_[Verdict::kInForce] += count; }
  void add_area(AreaOutcome area) { areas_.push_back(std::move(area)); }
  void set_namespace(std::string name) { namespace_name_ = std::move(name); }

  // Gravest first, then by object, so that output doesn't depend on which node answered first.
  void sort();

  [[nodiscard]] const IgnoreList& ignores() const { return ignores_; }
  [[nodiscard]] const std::vector<Check>& checks() const { return checks_; }
  [[nodiscard]] bool lists_in_force() const { return options_.lists_in_force; }
  [[nodiscard]] bool is_strict() const { return options_.is_strict; }
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  [[nodiscard]] const std::vector<NotChecked>& not_checked() const { return not_checked_; }
  [[nodiscard]] const std::vector<AreaOutcome>& areas() const { return areas_; }
  // Empty unless one namespace was asked about.
  [[nodiscard]] const std::string& namespace_name() const { return namespace_name_; }
  [[nodiscard]] const Counts& namespaced() const { return namespaced_; }
  [[nodiscard]] const Counts& cluster_wide() const { return cluster_wide_; }
  [[nodiscard]] std::size_t count(Verdict verdict) const { return namespaced_[verdict] + cluster_wide_[verdict]; }
  [[nodiscard]] std::size_t ignored() const { return ignored_; }

  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] ExitCode exit_code(const std::set<Verdict>& fail_on) const;

 private:
  IgnoreList ignores_;
  ReportOptions options_;
  std::vector<Check> checks_;
  std::vector<Finding> findings_;
  std::vector<NotChecked> not_checked_;
  std::set<std::string> skipped_;
  std::vector<AreaOutcome> areas_;
  std::string namespace_name_;
  Counts namespaced_;
  Counts cluster_wide_;
  std::size_t ignored_ = 0;
};

}  // namespace inforce
