// Collects findings, and says what they come to.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "report/finding.h"
#include "report/ignore.h"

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

class Report {
 public:
  // `checks` come in the order in which people should see their findings.
  Report(IgnoreList ignores, bool lists_in_force, std::vector<CheckDescription> checks = {})
      : ignores_(std::move(ignores)), lists_in_force_(lists_in_force), checks_(std::move(checks)) {}

  // With the same settings, for one area to fill apart from the others.
  [[nodiscard]] Report empty_part() const { return {ignores_, lists_in_force_}; }
  void absorb(Report&& part);

  void add(Finding finding);
  // For findings that are in force and that nobody has asked to see, which are costly to spell out.
  void count_in_force(std::size_t count) { counts_.at(static_cast<std::size_t>(Verdict::kInForce)) += count; }
  void add_area(AreaOutcome area) { areas_.push_back(std::move(area)); }
  // Gravest first, then by object, so that output doesn't depend on which node answered first.
  void sort();

  [[nodiscard]] const IgnoreList& ignores() const { return ignores_; }
  [[nodiscard]] const std::vector<CheckDescription>& checks() const { return checks_; }
  [[nodiscard]] bool lists_in_force() const { return lists_in_force_; }
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  [[nodiscard]] const std::vector<AreaOutcome>& areas() const { return areas_; }
  [[nodiscard]] std::size_t count(Verdict verdict) const { return counts_.at(static_cast<std::size_t>(verdict)); }
  [[nodiscard]] std::size_t ignored() const { return ignored_; }
  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] ExitCode exit_code(const std::set<Verdict>& fail_on) const;

 private:
  IgnoreList ignores_;
  bool lists_in_force_;
  std::vector<CheckDescription> checks_;
  std::vector<Finding> findings_;
  std::vector<AreaOutcome> areas_;
  std::array<std::size_t, kVerdicts.size()> counts_{};
  std::size_t ignored_ = 0;
};

}  // namespace inforce
