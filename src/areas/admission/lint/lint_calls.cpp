// Whether the API server gets answers, by its own counters. They are cumulative, of one server, and by name alone.
#include <algorithm>

#include "areas/admission/checks.h"
#include "areas/admission/lint/lint.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

Evidence counters() { return {Basis::kMeasured, "the API server's /metrics"}; }

std::string times(double count) { return count_of(static_cast<std::size_t>(count), "time"); }

bool has_counters(const Remarks& remarks) {
  const auto& read = remarks.cluster.counters;
  if (read) return true;
  if (read.error().is_forbidden()) {
    remarks.skip(kCalls, "the API server's counters may not be read", "get /metrics");
  } else if (const int status = read.error().status; (status / 100 == 4 && status != 429) || status == 501) {
    remarks.skip(kCalls, "/metrics is not served here, as behind some gateways");
  } else {
    remarks.add(kCalls, Conclusion::unknown(), "the API server's counters can't be read: " + read.error().message);
  }
  return false;
}

Calls rise_of(const ClusterState& cluster, RuleKind kind, const std::string& name) {
  return cluster.earlier_counters ? cluster.counters->of(kind, name) - cluster.earlier_counters->of(kind, name)
                                  : Calls();
}

// The error of one condition is counted even where another is false, and it then does no harm.
double sure_failures(const Calls& calls, const Match& match, bool fails_open) {
  return (fails_open ? calls.failed_open : calls.failed_closed) + (match.conditions == 1 ? calls.failed_conditions : 0);
}

bool could_have_had(const Webhook& webhook, const Calls& calls) {
  return sure_failures(calls, webhook.match, webhook.fails_open) > 0;
}

// Returns whether there were any.
bool report_failed_conditions(const Remarks& remarks, const Calls& calls, const Match& match) {
  if (match.conditions < 2 || calls.failed_conditions == 0) return false;
  remarks.add_with_edit(kCalls, Conclusion::warning(counters()),
                        fmt::format("one of its matchConditions has failed {} since the API server started; unless "
                                    "another was false, its failurePolicy decided those requests",
                                    times(calls.failed_conditions)));
  return true;
}

// The webhooks that are counted together with this one, and that are called another way.
std::vector<const Webhook*> namesakes_of(const Remarks& remarks, const Webhook& webhook) {
  std::vector<const Webhook*> others;
  for (const Rule& rule : remarks.cluster.all(remarks.rule.id.kind)) {
    const Webhook* other = rule.webhook(webhook.name);
    if (other != nullptr && is_ever_called(*other) &&
        std::tie(other->address, other->ca_bundle) != std::tie(webhook.address, webhook.ca_bundle))
      others.push_back(other);
  }
  return others;
}

}  // namespace

void lint_calls(const Remarks& remarks, const Webhook& webhook) {
  if (!has_counters(remarks)) return;
  const ClusterState& cluster = remarks.cluster;
  const Calls all = cluster.counters->of(remarks.rule.id.kind, webhook.name);
  const Calls rise = rise_of(cluster, remarks.rule.id.kind, webhook.name);
  const auto others = namesakes_of(remarks, webhook);
  const auto could_be_anothers = [&](const Calls& calls) {
    return std::ranges::any_of(others, [&](const Webhook* other) { return could_have_had(*other, calls); });
  };
  const std::string shared = "another configuration has a webhook of this name, and the API server counts them as one";
  const std::string look = fmt::format("{} get --raw /metrics | grep -F {}", remarks.kubectl,
                                       shell_word(fmt::format("name=\"{}\"", webhook.name)));

  if (!could_have_had(webhook, all) && report_failed_conditions(remarks, all, webhook.match)) return;
  if (could_have_had(webhook, rise)) {
    const std::string doubt = could_be_anothers(rise) ? fmt::format("; {}, so they may be the other's", shared) : "";
    remarks.add(kCalls, Conclusion::drift(counters()),
                fmt::format("the API server's calls of it keep failing, {} just now; {}{}", times(rise.failures()),
                            consequence(webhook), doubt),
                look);
  } else if (all.failures() > 0 && (others.empty() || could_have_had(webhook, all))) {
    remarks.add(
        kCalls, Conclusion::warning(counters()),
        fmt::format("the API server's calls of it have failed {} since that server started, and were answered {}; {}{}",
                    times(all.failures()), times(all.answers),
                    cluster.earlier_counters ? "none failed just now" : "whether they still fail could not be seen",
                    others.empty() ? "" : "; " + shared),
        look);
  } else if (!others.empty()) {
    remarks.skip(kCalls, shared);
  } else if (webhook.fails_open && !cluster.counters->counts_fail_opens) {
    remarks.skip(kCalls, "API servers count the calls that fail open only from 1.24");
  } else if (all.answers == 0) {
    remarks.skip(kCalls, "this API server has not called it since it started");
  } else {
    remarks.add(kCalls, Conclusion::in_force(counters()),
                fmt::format("it has answered this API server {}, and no call has failed", times(all.answers)));
  }
}

// Under failurePolicy: Fail, the server counts an error as it does a denial.
void lint_policy_errors(const Remarks& remarks) {
  if (!fails_open(remarks.rule) || !has_counters(remarks)) return;
  const std::string& name = remarks.rule.id.name;
  const Calls all = remarks.cluster.counters->of(remarks.rule.id.kind, name);
  const double errors = sure_failures(all, remarks.rule.match, true);
  const double rise = sure_failures(rise_of(remarks.cluster, remarks.rule.id.kind, name), remarks.rule.match, true);
  if (errors == 0) {
    if (!report_failed_conditions(remarks, all, remarks.rule.match))
      remarks.skip(kCalls, "it fails open, and the API server counts no evaluation that passes; an audit tries it");
    return;
  }
  remarks.add_with_edit(
      kCalls, rise > 0 ? Conclusion::drift(counters()) : Conclusion::warning(counters()),
      fmt::format("its expressions {}; under failurePolicy: Ignore, such a request passes unchecked",
                  rise > 0 ? fmt::format("keep failing, {} just now", times(rise))
                           : fmt::format("have failed {} since the API server started", times(errors))));
}

}  // namespace inforce::admission
