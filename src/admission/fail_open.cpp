#include "admission/fail_open.h"

#include "admission/backend.h"
#include "admission/checks.h"
#include "admission/lint.h"
#include "admission/matching.h"
#include "admission/server_metrics.h"
#include "base/text.h"
#include "client/objects.h"

namespace inforce::admission {
namespace {

// With no count of failures to go by, a ready backend is the next best evidence.
std::string doubt_about_backend(Client& client, const Webhook& webhook, const std::string& why_no_counts) {
  const auto backend = webhook.service ? read_backend(client, *webhook.service) : Backend{.is_external = true};
  if (backend && !backend->is_external) return why_it_is_down(*backend, webhook);
  return "whether its calls failed can't be told: " + why_no_counts;
}

}  // namespace

FailOpenGuard::FailOpenGuard(Client& client, const RuleApi& api)
    : client_(client), api_(api), counts_before_(read_fail_open_counts(client)) {}

void FailOpenGuard::close(const ApiResource& resource, const std::string& namespace_name, Report& report) const {
  const auto configurations = api_.list_webhook_configurations(client_);
  if (!configurations) {
    report.add({.check = kAccess,
                .object = {.kind = "Cluster"},
                .reason = "a webhook may have failed open unseen: " + configurations.error().message});
    return;
  }
  Write write{resource};
  if (!namespace_name.empty()) {
    if (const auto labels = labels_of_namespace(client_, namespace_name)) write.namespace_labels = *labels;
  }
  auto before = counts_before_;
  std::optional<decltype(before)> after;
  for (const Rule& rule : *configurations) {
    for (const Webhook& webhook : rule.webhooks) {
      if (!webhook.fails_open || !may_match(webhook.match, write)) continue;
      if (!after) after = before ? read_fail_open_counts(client_) : before;
      std::string sign;
      if (!*after) {
        sign = doubt_about_backend(client_, webhook, after->error().message);
      } else if (const double failures = (**after)[webhook.name] - (*before)[webhook.name]; failures > 0) {
        sign = fmt::format("the API server's calls of it failed {} during the audit",
                           count_of(static_cast<std::size_t>(failures), "time"));
      }
      if (!sign.empty())
        report.add({.check = kBypassed,
                    .object = ref_to(rule, webhook.name),
                    .reason = sign + "; under failurePolicy: Ignore, objects then pass without being judged by it"});
    }
  }
}

}  // namespace inforce::admission
