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

constexpr int kMostReads = 6;

}  // namespace

Calls Calls::operator-(const Calls& earlier) const {
  return {answers - earlier.answers, failed_open - earlier.failed_open, failed_closed - earlier.failed_closed,
          failed_conditions - earlier.failed_conditions};
}

Calls Counters::of(RuleKind kind, const std::string& name) const {
  const auto found = by_name.find({kind, name});
  return found == by_name.end() ? Calls() : found->second;
}

bool Counters::are_of_the_same_server(const Counters& other) const {
  return process && other.process && process->is(*other.process);
}

MetricFilter counters_filter() {
  return MetricFilter(
      {kStartTimeMetric, kBuild, kRequests, kTimedCalls, kRejections, kFailOpens, kConditionErrors, kPolicyChecks});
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
    // A policy that admits is counted only if it did so for an error.
    if (sample.name == kPolicyChecks && sample.label("enforcement_action") == "allow" &&
        sample.label("error_type") != "no_error")
      counters.by_name[{RuleKind::kPolicy, std::string(sample.label("policy"))}].failed_open += sample.value;
    if (sample.label("name").empty()) continue;

    RuleKind kind = sample.label("type") == "admit" ? RuleKind::kMutating : RuleKind::kValidating;
    if (sample.label("kind") == "policy") kind = RuleKind::kPolicy;
    Calls& calls = counters.by_name[{kind, std::string(sample.label("name"))}];
    if (sample.name == kFailOpens) calls.failed_open += sample.value;
    if (sample.name == kConditionErrors) calls.failed_conditions += sample.value;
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
