// Gives each namespace its turn under one reading of the cluster's policies, and tells in each status how it went.
#pragma once

#include "areas/gc/controller/changes.h"
#include "areas/gc/resources/outcomes.h"
#include "areas/gc/resources/stored.h"
#include "kube/runtime/events.h"

namespace inforce::gc {

// What lasts from one round to the next.
struct RoundContext {
  Client& client;
  EventRecorder& events;
  Metrics& metrics;
  Log log;
  std::function<bool()> leads;  // in the same term
  Changes& changes;
  std::map<std::string, std::size_t>& troubled;  // by namespace: policies that are invalid or blocked, or have failed
};

// Its calls wait for replies, so none is for use inside a callback.
class Round {
 public:
  static Result<std::unique_ptr<Round>> begin(const RoundContext& context);
  Round(const RoundContext& context, std::vector<PolicyResource> defaults, Discovery discovery);

  [[nodiscard]] bool is_over() const { return waiting_.empty(); }
  [[nodiscard]] bool has_finished() const { return has_finished_; }
  [[nodiscard]] const Rulebook& rulebook() const { return rulebook_; }

  void visit_next();
  // Also out of turn, and after the round has finished.
  void visit(const std::string& namespace_name);
  // Returns whether all that the cluster's policies ask for was done.
  bool finish();

 private:
  [[nodiscard]] bool may_go_on(const std::string& namespace_name) const;
  Status check_unchanged(const std::string& namespace_name, const std::vector<PolicyResource>& of_the_team);
  void carry_out(const std::string& namespace_name, NamespacePlan& plan);
  void tell_of_plan(const NamespacePlan& plan, const std::string& namespace_name);
  void tell_of_outcome(const NamespacePlan& plan, const std::string& namespace_name);
  void tell(const PolicyResource& policy, const std::string& reason, const std::string& message,
            bool is_warning = false);
  // Returns whether it is in trouble.
  bool write_status(const PolicyResource& policy, const PolicyOutcome& outcome, const std::string& blocker, Time began);
  void show_it_runs();

  RoundContext context_;
  Rulebook rulebook_;
  Time began_;
  Time shown_running_at_;
  Time discovered_at_;
  std::set<std::string> waiting_;
  Outcomes outcomes_;  // of the cluster's policies
  bool has_finished_ = false;
};

}  // namespace inforce::gc
