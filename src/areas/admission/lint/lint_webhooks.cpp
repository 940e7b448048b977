// The checks on one webhook.
#include <fmt/format.h>

#include <algorithm>

#include "areas/admission/checks.h"
#include "areas/admission/lint/ca_bundle.h"
#include "areas/admission/lint/lint.h"
#include "base/text.h"
#include "kube/client/matching.h"

namespace inforce::admission {
namespace {

// Kyverno renews its authority only 15 days ahead.
constexpr std::chrono::days kExpiryWarning{14};
constexpr std::chrono::minutes kInjectionTime{5};

void lint_backend(const Remarks& remarks, const Webhook& webhook) {
  if (!webhook.service) return;
  const auto& backend = remarks.cluster.backends.at(*webhook.service);
  if (!backend) {
    remarks.add(kBackend, Conclusion::unknown(), backend.error().message);
  } else if (const std::string fault = why_it_is_down(*backend, webhook); !fault.empty()) {
    const std::string look = fmt::format("{} -n {} describe service {}", remarks.kubectl,
                                         name_word(webhook.service->namespace_name), name_word(webhook.service->name));
    const std::string reason = fmt::format("{}; {}", fault, consequence(webhook));
    backend->exists ? remarks.add(kBackend, Conclusion::drift(), reason, look)
                    : remarks.add_with_edit(kBackend, Conclusion::drift(), reason);
  } else if (backend->is_headless) {
    remarks.add_with_edit(
        kBackend, Conclusion::warning(),
        fmt::format("its Service {} is headless, which only an API server with --enable-aggregator-routing can call",
                    webhook.service->text()));
  } else if (!backend->is_external) {
    remarks.add(kBackend, Conclusion::in_force(Basis::kReported, "the Service's endpoints"),
                fmt::format("its Service {} has a ready endpoint", webhook.service->text()));
  }
}

bool has_public_name(const std::string& address) {
  const auto url = Url::parse(address, "https");
  if (!url) return false;
  const std::string last = lowercase(split(url->host, '.').back());
  return contains(url->host, ".") && !parse_integer(last) && !is_among(last, {"svc", "local", "internal", "localhost"});
}

bool awaits_injection(const Remarks& remarks) {
  const auto& annotations = remarks.rule.object["metadata"]["annotations"].children;
  const bool asks = std::ranges::any_of(annotations, [](const Value& entry) {
    return entry.key.starts_with("cert-manager.io/inject-") || entry.key == "service.beta.openshift.io/inject-cabundle";
  });
  return asks && creation_of(remarks.rule.object) > remarks.cluster.time - kInjectionTime;
}

void lint_missing_ca_bundle(const Remarks& remarks, const Webhook& webhook) {
  if (awaits_injection(remarks)) {
    remarks.add(kCaBundle,
                Conclusion::pending({creation_of(remarks.rule.object), kInjectionTime, remarks.cluster.time}),
                "it has no caBundle yet; an annotation asks an injector for one");
  } else if (webhook.service) {
    remarks.add_with_edit(
        kCaBundle, Conclusion::drift(),
        fmt::format("it has no caBundle, and no public authority vouches for a Service; {}", consequence(webhook)));
  } else if (!has_public_name(webhook.address)) {
    remarks.add_with_edit(
        kCaBundle, Conclusion::warning(),
        "it has no caBundle and no public name, so it works only if the API server's own roots vouch for it");
  }
}

void lint_ca_bundle(const Remarks& remarks, const Webhook& webhook) {
  const std::string pem = base64_decode(webhook.ca_bundle).value_or("");
  if (pem.empty() || (trim(pem).empty() && awaits_injection(remarks))) {
    lint_missing_ca_bundle(remarks, webhook);
    return;
  }
  auto certificates = certificates_in(pem);
  std::ranges::sort(certificates, {}, &Validity::from);
  const Time now = remarks.cluster.time;
  // A bundle in rotation holds the next authority beside the last.
  Time covered_until = now - std::chrono::seconds(1);
  for (const Validity& certificate : certificates) {
    if (certificate.from <= std::max(covered_until, now)) covered_until = std::max(covered_until, certificate.until);
  }
  if (covered_until >= now) {
    const bool is_soon = covered_until < now + kExpiryWarning;
    remarks.add(
        kCaBundle, is_soon ? Conclusion::warning() : Conclusion::in_force(Basis::kConfigured, "clientConfig.caBundle"),
        fmt::format("its caBundle expires in {}, at {}", format_age(covered_until - now), format_time(covered_until)));
    return;
  }
  std::string fault = "holds no certificate";
  if (!certificates.empty()) {
    const Validity last = std::ranges::max(certificates, {}, &Validity::until);
    fault =
        last.until < now ? "expired at " + format_time(last.until) : "is not valid before " + format_time(last.from);
  }
  remarks.add_with_edit(kCaBundle, Conclusion::drift(),
                        fmt::format("its caBundle {}; {}", fault, consequence(webhook)));
}

void lint_lockout(const Remarks& remarks, const Webhook& webhook) {
  const ClusterState& cluster = remarks.cluster;
  const ApiResource pods{.version = "v1", .name = "pods", .is_namespaced = true};
  if (webhook.fails_open || !rules_cover(webhook.match, pods, "CREATE")) return;
  if (!cluster.namespaces && !webhook.match.namespaces.is_empty()) {
    remarks.add(kLockout, Conclusion::unknown(), cluster.namespaces.error().message);
    return;
  }
  const auto guards = [&](const std::string& name, const Labels& labels) {
    const bool is_known = cluster.namespaces && cluster.namespaces->contains(name);
    return may_match(webhook.match, {pods, "CREATE", is_known ? cluster.namespaces->at(name) : Labels(), labels});
  };
  std::vector<std::string> blocked;
  if (webhook.service) {
    const auto& backend = cluster.backends.at(*webhook.service);
    if (!backend) {
      remarks.skip(kLockout, "its backend's pods can't be told, as its Service can't be read");
      return;
    }
    if (backend->pod_labels && guards(webhook.service->namespace_name, *backend->pod_labels))
      blocked.push_back("its own backend in " + webhook.service->namespace_name);
  }
  if (guards("kube-system", {})) blocked.emplace_back("kube-system");
  if (blocked.empty()) {
    remarks.confirm(kLockout, "its selectors, and the labels of those namespaces",
                    "it leaves out its own pods and those of kube-system");
  } else if (webhook.match.conditions > 0) {
    remarks.skip(kLockout,
                 "only the API server can tell whether its matchConditions leave out its own pods and kube-system's");
  } else {
    remarks.add_with_edit(
        kLockout, Conclusion::warning(),
        fmt::format("while its backend is down, no pod can be created for {}", fmt::join(blocked, ", nor for ")));
  }
}

}  // namespace

std::string_view consequence(const Webhook& webhook) {
  return webhook.fails_open ? "under failurePolicy: Ignore, every request passes unchecked"
                            : "under failurePolicy: Fail, every request that it matches is refused";
}

void lint_webhook(const Remarks& remarks, const Webhook& webhook) {
  if (is_deactivated(webhook)) return;
  lint_resources(remarks, webhook.match);
  if (webhook.match.rules.empty()) return;
  // The API server calls itself over its own loopback connection, which needs no endpoint and no bundle.
  if (!webhook.address.starts_with("default/kubernetes:443")) {
    lint_backend(remarks, webhook);
    lint_ca_bundle(remarks, webhook);
  }
  lint_calls(remarks, webhook);
  lint_lockout(remarks, webhook);

  // Selectors can't say "or", so one rule is often written as several webhooks with one backend.
  std::vector<const Match*> alternatives{&webhook.match};
  auto why_nothing = why_selectors_match_nothing(remarks.cluster, webhook.match);
  for (const Webhook& other : remarks.rule.webhooks) {
    if (&other == &webhook || other.address != webhook.address) continue;
    alternatives.push_back(&other.match);
    const bool may_be_an_alternative = !webhook.match.is_switched_off && !webhook.match.objects.contradicts_itself() &&
                                       !webhook.match.namespaces.contradicts_itself();
    if (may_be_an_alternative && why_selectors_match_nothing(remarks.cluster, other.match) == std::string())
      why_nothing = std::string();
  }
  lint_subresources(remarks, alternatives);
  report_selectors(remarks, why_nothing);
}

}  // namespace inforce::admission
