// Finds the rules that can't be in force. No I/O.
#pragma once

#include <string>
#include <vector>

#include "areas/admission/lint/cluster_state.h"
#include "check/report.h"

namespace inforce::admission {

// `kubectl` is the command that leads to this cluster, for the fixes.
void lint(const ClusterState& cluster, const std::string& kubectl, Report& report);

ObjectRef ref_to(const Rule& rule, const std::string& webhook = "");

// The findings on one rule, or on one of its webhooks.
class Remarks {
 public:
  Remarks(const ClusterState& cluster, const Rule& rule, const std::string& webhook, const std::string& kubectl,
          Report& out)
      : cluster(cluster), rule(rule), kubectl(kubectl), object_(ref_to(rule, webhook)), out_(out) {}

  void add(std::string_view check, Conclusion conclusion, std::string reason, std::string fix = "") const {
    out_.add({.check = check,
              .conclusion = std::move(conclusion),
              .object = object_,
              .reason = std::move(reason),
              .fix = {std::move(fix)}});
  }
  // A finding whose cure is an edit of the rule.
  void add_with_edit(std::string_view check, Conclusion conclusion, std::string reason) const;
  // In force, by what the objects in `source` say.
  void confirm(std::string_view check, std::string source, std::string reason) const {
    add(check, Conclusion::in_force(Basis::kConfigured, std::move(source)), std::move(reason));
  }
  void skip(std::string_view check, std::string reason, std::string right = "") const {
    out_.skip({check, std::move(reason), std::move(right), object_});
  }

  const ClusterState& cluster;
  const Rule& rule;
  const std::string& kubectl;

 private:
  ObjectRef object_;
  Report& out_;
};

void lint_webhook(const Remarks& remarks, const Webhook& webhook);
void lint_calls(const Remarks& remarks, const Webhook& webhook);
void lint_policy_errors(const Remarks& remarks);
void lint_policy(const Remarks& remarks);
void lint_binding(const Remarks& remarks);
void lint_built_in(const Remarks& remarks);
std::string_view check_of_built_in(RuleKind kind);

// What comes of a call that fails.
std::string_view consequence(const Webhook& webhook);

// What webhooks, policies and bindings share.
void lint_resources(const Remarks& remarks, const Match& match);
void lint_subresources(const Remarks& remarks, const std::vector<const Match*>& matches);
// Whether a request can match both.
bool overlap(const Discovery& discovery, const Match& one, const Match& other);
// Why the selectors can match nothing, "" if they can, or an error if that can't be told.
Result<std::string> why_selectors_match_nothing(const ClusterState& cluster, const Match& match);
void report_selectors(const Remarks& remarks, const Result<std::string>& why_nothing);

}  // namespace inforce::admission
