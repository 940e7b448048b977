#include "areas/admission/rules/counters.h"

#include "base/text.h"
#include "kube/api/resource.h"

namespace inforce::admission {
namespace {

constexpr std::string_view kBuild = "kubernetes_build_info";
constexpr std::string_view kRequests = "apiserver_admission_webhook_request_total";
constexpr std::string_view kTimedCalls = "apiserver_admission_webhook_admission_duration_seconds_count";
constexpr std::string_view kRejections = "apiserver_admission_webhook_rejection_count";
constexpr std::string_view kFailOpens = "apiserver_admission_webhook_fail_open_count";
constexpr std::string_view kConditionErrors = "apiserver_admission_match_condition_evaluation_errors_total";
constexpr std::string_view kPolicyChecks = "apiserver_validating_admission_policy_check_total";
constexpr std::string_view kMutatingChecks = "apiserver_mutating_admission_policy_check_total";
constexpr std::string_view kPluginCalls = "apiserver_admission_controller_admission_duration_seconds_count";
constexpr std::string_view kPodSecurityChecks = "pod_security_evaluations_total";

constexpr int kMostReads = 6;

void count_policy(const MetricFilter::Sample& sample, Counters& counters) {
  const std::string policy(sample.label("policy"));
  const std::string_view action = sample.label("enforcement_action");
  const bool has_failed = sample.label("error_type") != "no_error";
  if (sample.name == kMutatingChecks && has_failed)
    counters.by_name[{RuleKind::kMutatingPolicy, policy}].failed_open += sample.value;
  // A policy that admits is counted only if it did so for an error.
  if (action == "allow" && has_failed) counters.by_name[{RuleKind::kPolicy, policy}].failed_open += sample.value;
  if (action == "deny")
    counters.by_name[{RuleKind::kBinding, std::string(sample.label("policy_binding"))}].denials += sample.value;
}

}  // namespace

Calls Calls::operator-(const Calls& earlier) const {
  return {answers - earlier.answers, failed_open - earlier.failed_open, failed_closed - earlier.failed_closed,
          failed_conditions - earlier.failed_conditions, denials - earlier.denials};
}

Calls Counters::of(RuleKind kind, const std::string& name) const {
  const auto found = by_name.find({kind, name});
  return found == by_name.end() ? Calls() : found->second;
}

bool Counters::are_of_the_same_server(const Counters& other) const {
  return process && other.process && process->is(*other.process);
}

MetricFilter counters_filter() {
  return MetricFilter({kStartTimeMetric, kBuild, kRequests, kTimedCalls, kRejections, kFailOpens, kConditionErrors,
                       kPolicyChecks, kMutatingChecks, kPluginCalls, kPodSecurityChecks});
}

Counters to_counters(const MetricFilter& filter) {
  Counters counters{process_in(filter)};
  if (counters.process) counters.process->may_shift = true;
  bool has_codes = false;
  for (const auto& sample : filter.samples()) has_codes = has_codes || sample.name == kRequests;
  for (const auto& sample : filter.samples()) {
    // That metric is absent until the first failure, so otherwise only the version tells whether it is kept.
    if (sample.name == kFailOpens || (sample.name == kBuild && parse_integer(sample.label("minor").substr(0, 2)) >= 24))
      counters.counts_fail_opens = true;
    if (sample.name == kPolicyChecks || sample.name == kMutatingChecks) count_policy(sample, counters);
    // 1.22 calls Pod Security even while a feature gate keeps it from doing anything.
    if (sample.name == kPluginCalls && sample.label("name") != "PodSecurity")
      counters.plugins.emplace(sample.label("name"));
    if (sample.name == kPodSecurityChecks) counters.plugins.emplace("PodSecurity");
    if (sample.label("name").empty() || sample.name == kPluginCalls) continue;

    RuleKind kind = sample.label("type") == "admit" ? RuleKind::kMutating : RuleKind::kValidating;
    if (sample.label("kind") == "policy") kind = policy_kind(kind);
    Calls& calls = counters.by_name[{kind, std::string(sample.label("name"))}];
    if (sample.name == kFailOpens) calls.failed_open += sample.value;
    if (sample.name == kConditionErrors) calls.failed_conditions += sample.value;
    if (sample.name == kRejections && sample.label("error_type") == "no_error") calls.denials += sample.value;
    if (sample.name == kRejections)
      (sample.label("error_type") == "no_error" ? calls.answers : calls.failed_closed) += sample.value;
    // With no codes to go by, as in 1.22, one that failed open is among these.
    const bool has_allowed =
        has_codes ? sample.name == kRequests && sample.label("code") == "200" : sample.name == kTimedCalls;
    if (has_allowed && sample.label("rejected") == "false") calls.answers += sample.value;
  }
  return counters;
}

ApiResult<Counters> read_counters(Client& client) {
  MetricFilter filter = counters_filter();
  TRY(client.stream(filter.request(kMetricsPage)));
  return to_counters(filter);
}

ApiResult<Counters> read_counters_again(Client& client, const Counters& earlier) {
  for (int reads = 0; earlier.process && reads < kMostReads; ++reads) {
    Counters later = TRY(read_counters(client));
    if (later.are_of_the_same_server(earlier)) return later;
  }
  return tl::unexpected(ApiError{{"the API server that answered first could not be asked again", true}});
}

}  // namespace inforce::admission
