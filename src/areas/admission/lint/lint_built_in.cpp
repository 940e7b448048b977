// The checks on Pod Security labels, quotas and limit ranges.
#include <fmt/format.h>

#include "areas/admission/checks.h"
#include "areas/admission/lint/lint.h"
#include "areas/admission/rules/built_in.h"
#include "base/quantity.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

constexpr std::chrono::minutes kQuotaPatience{1};

// Charts label their namespaces whatever the cluster, so a missing plugin is only a warning.
void confirm_if_plugin_runs(const Remarks& remarks, const std::string& plugin, Evidence evidence, std::string reason) {
  const std::string_view check = check_of_built_in(remarks.rule.id.kind);
  const auto& counters = remarks.cluster.counters;
  if (counters && !counters->plugins.empty() && !counters->plugins.contains(plugin)) {
    remarks.add(
        check, Conclusion::warning({Basis::kMeasured, "the API server's /metrics"}),
        fmt::format("the API server shows no sign of the admission plugin {}, without which nothing enforces it",
                    plugin));
  } else {
    remarks.add(check, Conclusion::in_force(std::move(evidence)), std::move(reason));
  }
}

bool is_valid_value(std::string_view name, const std::string& value) {
  if (!name.ends_with("-version")) return is_among(value, {"privileged", "baseline", "restricted"});
  return value == "latest" || (value.starts_with("v1.") && parse_integer(value.substr(3)));
}

void lint_pod_security(const Remarks& remarks) {
  const Value& object = remarks.rule.object;
  const auto fault = [&](Conclusion conclusion, std::string reason) {
    remarks.add_with_edit(kPodSecurity, std::move(conclusion), std::move(reason));
  };
  const std::vector<std::string> names{"enforce", "enforce-version", "warn", "warn-version", "audit", "audit-version"};
  for (const Value& label : object["metadata"]["labels"].children) {
    if (!label.key.starts_with(kPodSecurityPrefix)) continue;
    const std::string name = label.key.substr(kPodSecurityPrefix.size());
    if (!is_among(name, names)) {
      return fault(declares_pod_security(object) ? Conclusion::warning() : Conclusion::drift(),
                   fmt::format("the server knows no label {}, and passes it over", label.key));
    }
    if (!is_valid_value(name, label.text))
      return fault(Conclusion::warning(),
                   fmt::format("its label {} has the invalid value {}", label.key, quote(label.text)));
  }
  if (declares_pod_security(object)) {
    confirm_if_plugin_runs(remarks, "PodSecurity", {Basis::kConfigured, "its labels"},
                           "it enforces " + pod_security_label(object, "enforce").text);
  } else if (object["metadata"]["annotations"][fmt::format("{}enforce", kPodSecurityPrefix)].is_set()) {
    fault(Conclusion::drift(),
          fmt::format("{}enforce is an annotation, and the server reads only the label", kPodSecurityPrefix));
  } else {
    fault(Conclusion::warning(),
          "it has no level to enforce, so the server's default holds: usually every pod is let in");
  }
}

void lint_quota(const Remarks& remarks) {
  const Value& status = remarks.rule.object["status"];
  const Evidence evidence{Basis::kReported, "its status"};
  if (!has_status_of_its_spec(remarks.rule)) {
    remarks.add(
        kQuota,
        Conclusion::pending({last_change_of(remarks.rule.object), kQuotaPatience, remarks.cluster.time}, evidence),
        "its controller has not copied spec.hard to status.hard, which is what admission goes by");
    return;
  }
  std::vector<std::string> faults;
  for (const Value& limit : status["hard"].children) {
    const Value& used = status["used"][limit.key];
    if (!used.is_set()) faults.push_back(fmt::format("nothing counts {}, whose name may be misspelt", limit.key));
    const auto amount = Quantity::parse(used.text);
    const auto most = Quantity::parse(limit.text);
    if (amount && most && *amount > *most)
      faults.push_back(fmt::format("{} of {} is used, and {} is allowed", used.text, limit.key, limit.text));
  }
  if (status["hard"].children.empty()) faults.emplace_back("it limits nothing");
  if (faults.empty()) {
    confirm_if_plugin_runs(remarks, "ResourceQuota", evidence, "its limits are counted, and none is passed");
  } else {
    remarks.add(kQuota, Conclusion::warning(evidence), fmt::format("{}", fmt::join(faults, "; ")));
  }
}

// Such as {"default cpu", "500m"}.
std::map<std::string, std::string> defaults_of(const Rule& limit_range) {
  std::map<std::string, std::string> defaults;
  for (const Value& limit : limit_range.spec()["limits"].children) {
    for (const char* field : {"default", "defaultRequest"}) {
      for (const Value& amount : limit[field].children)
        defaults.emplace(fmt::format("{} {}", field, amount.key), amount.text);
    }
  }
  return defaults;
}

void lint_limit_range(const Remarks& remarks) {
  const Rule& own = remarks.rule;
  if (own.spec()["limits"].children.empty())
    return remarks.add_with_edit(kLimitRange, Conclusion::warning(), "it has no limits");
  const auto defaults = defaults_of(own);
  for (const Rule& other : remarks.cluster.limit_ranges_in(own.id.namespace_name)) {
    for (const auto& [what, amount] : defaults_of(other)) {
      if (!defaults.contains(what) || are_same_amount(defaults.at(what), amount)) continue;
      return remarks.add_with_edit(
          kLimitRange, Conclusion::warning(),
          fmt::format("its {} is {}, and that of {} is {}; which of them a pod gets is not defined", what,
                      defaults.at(what), other.id.reference(), amount));
    }
  }
  confirm_if_plugin_runs(remarks, "LimitRanger", {Basis::kConfigured, "the namespace's limit ranges"},
                         "no other one contradicts its defaults");
}

}  // namespace

std::string_view check_of_built_in(RuleKind kind) {
  if (kind == RuleKind::kNamespace) return kPodSecurity;
  return kind == RuleKind::kQuota ? kQuota : kLimitRange;
}

void lint_built_in(const Remarks& remarks) {
  const RuleKind kind = remarks.rule.id.kind;
  if (kind == RuleKind::kNamespace) lint_pod_security(remarks);
  if (kind == RuleKind::kQuota) lint_quota(remarks);
  if (kind == RuleKind::kLimitRange) lint_limit_range(remarks);
}

}  // namespace inforce::admission
