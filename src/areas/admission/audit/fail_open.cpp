#include "areas/admission/audit/fail_open.h"

#include <algorithm>

#include "areas/admission/checks.h"
#include "areas/admission/lint/lint.h"
#include "areas/admission/rules/backend.h"
#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

class Signs {
 public:
  Signs(Client& client, const ApiResult<Counters>& before, Attributes create, Report& report)
      : client_(client), before_(before), create_(std::move(create)), report_(report) {}

  [[nodiscard]] bool has_any() const { return has_any_; }

  void look_at(const Rule& rule, const Webhook& webhook) {
    const ObjectRef object = ref_to(rule, webhook.name);
    if (rule.id.kind == RuleKind::kValidating && is_only_on_updates(webhook.match)) skip_updates(object);
    if (!webhook.fails_open || !may_match(webhook.match, create_)) return;
    const auto failures = failures_of(rule.id.kind, webhook.name);
    if (failures) {
      if (*failures > 0)
        doubt(object,
              fmt::format("the API server's calls of it failed {} during the audit", count_of(*failures, "time")));
      return;
    }
    const std::string untold = "whether its calls failed can't be told: " + failures.error().message;
    const auto backend = webhook.service ? read_backend(client_, *webhook.service) : Backend{.is_external = true};
    const std::string sign = backend && !backend->is_external ? why_it_is_down(*backend, webhook) : untold;
    sign.empty() ? skip(object, untold, failures.error()) : doubt(object, sign);
  }

  void look_at(const Rule& policy, const Rule& binding, const std::string& namespace_name,
               const std::set<std::string>& audited) {
    const ObjectRef object = ref_to(policy);
    const Match narrowed = match_of_binding(binding, policy);
    const bool is_mutating = mutates(policy.id.kind);
    if (!is_mutating && (is_only_on_updates(policy.match) || is_only_on_updates(narrowed))) skip_updates(object);
    if (!may_match(policy.match, create_) || !may_match(narrowed, create_)) return;
    if (allows_for_want_of_parameters(policy, binding, namespace_name))
      report_.skip({kBypassed, "it finds no parameters, and so lets every object pass", "", ref_to(binding)});
    if (!fails_open(policy) || !doubted_policies_.insert(policy.id).second) return;
    const auto failures = failures_of(policy.id.kind, policy.id.name);
    if (failures && *failures > 0) {
      doubt(object, fmt::format("its expressions failed {} during the audit", count_of(*failures, "time")));
    } else if (lacks_parameters(policy, binding, namespace_name, audited)) {
      doubt(object, fmt::format("its binding {} finds no parameters", binding.id.name));
    } else {
      doubted_policies_.erase(policy.id);
      if (is_mutating)
        report_.skip({kUnmutated, "it fails open, and not every API server counts a mutation that fails", "", object});
      if (!failures)
        skip(object, "whether its expressions failed can't be told: " + failures.error().message, failures.error());
    }
  }

  // For when the policies can't be listed. The counters name those that have failed open.
  void look_at_counted_policies() {
    if (!after()) return;
    for (const auto& [id, calls] : after()->by_name) {
      const double rise = calls.failed_open - before_->of(id.first, id.second).failed_open;
      if (id.first == RuleKind::kPolicy && rise > 0)
        doubt({.kind = "ValidatingAdmissionPolicy", .name = id.second},
              fmt::format("its expressions failed {} during the audit",
                          count_of(static_cast<std::size_t>(rise), "time")));
    }
  }

 private:
  bool allows_for_want_of_parameters(const Rule& policy, const Rule& binding, const std::string& namespace_name) {
    if (!takes_parameters(policy, binding) || binding.spec()["paramRef"]["parameterNotFoundAction"].text == "Deny")
      return false;
    const auto found = read_parameters(client_, policy, binding, namespace_name);
    return found && found->empty();
  }

  // The server counts no failure for this.
  bool lacks_parameters(const Rule& policy, const Rule& binding, const std::string& namespace_name,
                        const std::set<std::string>& audited) {
    if (!takes_parameters(policy, binding)) return false;
    const auto found = read_parameters(client_, policy, binding, namespace_name);
    if (!found) return found.error().is_not_found();
    const Value& reference = binding.spec()["paramRef"];
    if (reference["parameterNotFoundAction"].text != "Deny") return false;
    std::set<std::string> homes;
    for (const Value& parameter : *found) homes.insert(parameter["metadata"]["namespace"].text);
    if (homes.empty() || homes.contains("") || !reference["namespace"].text.empty()) return homes.empty();
    // Each request then takes them from its own namespace.
    return std::ranges::any_of(audited, [&](const std::string& name) {
      if (homes.contains(name)) return false;
      const auto labels = labels_of_namespace(client_, name);
      return !labels || (policy.match.namespaces & binding.match.namespaces).matches(*labels);
    });
  }

  [[nodiscard]] bool is_only_on_updates(const Match& match) const {
    Attributes update = create_;
    update.operation = "UPDATE";
    return may_match(match, update) && !may_match(match, create_);
  }

  const ApiResult<Counters>& after() {
    if (!after_) after_ = before_ ? read_counters_again(client_, *before_) : before_;
    return *after_;
  }

  ApiResult<std::size_t> failures_of(RuleKind kind, const std::string& name) {
    if (!after()) return tl::unexpected(after().error());
    if (!before_->counts_fail_opens && !after()->counts_fail_opens)
      return tl::unexpected(ApiError{{"API servers count such failures only from 1.24"}});
    const Calls rise = after()->of(kind, name) - before_->of(kind, name);
    return static_cast<std::size_t>(std::max(rise.failed_open + rise.failed_conditions, 0.0));
  }

  void doubt(const ObjectRef& object, const std::string& sign) {
    has_any_ = true;
    report_.add(
        {.check = kBypassed,
         .object = object,
         .reason = fmt::format("{}; under failurePolicy: Ignore, objects then pass without being judged by it, so "
                               "no {} count as in force",
                               sign, create_.resource.name)});
  }

  void skip(const ObjectRef& object, std::string reason, const ApiError& error) {
    report_.skip({kBypassed, std::move(reason), error.is_forbidden() ? "get /metrics" : "", object});
  }

  void skip_updates(const ObjectRef& object) {
    report_.skip({kBypassed,
                  fmt::format("it is asked about updates of {} but not about creates, which are what the audit sends",
                              create_.resource.name),
                  "", object});
  }

  Client& client_;
  const ApiResult<Counters>& before_;
  std::optional<ApiResult<Counters>> after_;
  Attributes create_;
  Report& report_;
  std::set<RuleName> doubted_policies_;
  bool has_any_ = false;
};

}  // namespace

bool FailOpenGuard::close(const ApiResource& resource, const std::string& namespace_name,
                          const std::set<std::string>& audited, Report& report) const {
  const auto configurations = api_.list_webhook_configurations(client_);
  if (!configurations) {
    report.add({.check = kAccess,
                .object = {.kind = "Cluster"},
                .reason = "a webhook may have failed open unseen: " + configurations.error().message});
    return false;
  }
  Attributes create{resource};
  if (!namespace_name.empty()) {
    if (const auto labels = labels_of_namespace(client_, namespace_name)) create.namespace_labels = *labels;
  }
  Signs signs(client_, before_, std::move(create), report);
  for (const Rule& rule : *configurations) {
    for (const Webhook& webhook : rule.webhooks) signs.look_at(rule, webhook);
  }

  for (const RuleKind kind : {RuleKind::kPolicy, RuleKind::kMutatingPolicy}) {
    const auto policies = api_.list(client_, kind);
    const auto bindings = policies ? api_.list(client_, binding_kind(kind)) : policies;
    if (!bindings) {
      if (kind == RuleKind::kPolicy) signs.look_at_counted_policies();
      const std::string right = fmt::format("list {},{}", resource_name(kind), resource_name(binding_kind(kind)));
      report.skip({mutates(kind) ? kUnmutated : kBypassed,
                   "a policy may have failed open unseen, as the policies or their bindings can't be listed",
                   bindings.error().is_forbidden() ? right : ""});
      continue;
    }
    for (const Rule& binding : *bindings) {
      for (const Rule& policy : *policies) {
        if (binds(binding, policy)) signs.look_at(policy, binding, namespace_name, audited);
      }
    }
  }
  return !signs.has_any();
}

}  // namespace inforce::admission
