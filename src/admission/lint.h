// Finds the rules that can't be in force. No I/O.
#pragma once

#include <string>
#include <vector>

#include "admission/scene.h"
#include "report/finding.h"

namespace inforce::admission {

// `kubectl` is the command that leads to this cluster, for the fixes.
std::vector<Finding> lint(const Scene& scene, const std::string& kubectl);

ObjectRef ref_to(const Rule& rule, const std::string& webhook = "");

// The findings on one rule, or on one of its webhooks.
class Remarks {
 public:
  Remarks(const Scene& scene, const Rule& rule, const std::string& webhook, const std::string& kubectl,
          std::vector<Finding>& out)
      : scene(scene), rule(rule), kubectl(kubectl), object_(ref_to(rule, webhook)), out_(out) {}

  void add(std::string_view check, Verdict verdict, std::string reason, std::string fix = "") const {
    out_.push_back(
        {.check = check, .verdict = verdict, .object = object_, .reason = std::move(reason), .fix = std::move(fix)});
  }
  // A finding whose cure is an edit of the rule.
  void add_with_edit(std::string_view check, Verdict verdict, std::string reason) const;

  const Scene& scene;
  const Rule& rule;
  const std::string& kubectl;

 private:
  ObjectRef object_;
  std::vector<Finding>& out_;
};

void lint_webhook(const Remarks& remarks, const Webhook& webhook);
void lint_policy(const Remarks& remarks);
void lint_binding(const Remarks& remarks);

// What webhooks, policies and bindings share.
void lint_resources(const Remarks& remarks, const Match& match);
void lint_subresources(const Remarks& remarks, const std::vector<const Match*>& matches);
// Why the selectors can match nothing, "" if they can, or an error if that can't be told.
Result<std::string> why_selectors_match_nothing(const Scene& scene, const Match& match);
void report_selectors(const Remarks& remarks, const Result<std::string>& why_nothing);

}  // namespace inforce::admission
