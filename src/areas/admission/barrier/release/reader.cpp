#include "areas/admission/barrier/release/reader.h"

#include <algorithm>
#include <map>

#include "areas/admission/barrier/release/additions.h"
#include "areas/admission/barrier/release/declared.h"
#include "areas/admission/rules/built_in.h"

namespace inforce::admission {
namespace {

// Up to this many of a kind are read one by one, which takes fewer rights.
constexpr std::ptrdiff_t kMostSingleReads = 3;

std::string why_it_is_idle(const RuleVersion& version, const Selection& selection) {
  if (version.kind() == RuleKind::kQuota && !has_status_of_its_spec(version.rule))
    return "the quota controller has not yet copied its spec.hard to status.hard, which is what admission goes by";
  if (version.kind() == RuleKind::kNamespace && !declares_pod_security(version.rule.object))
    return fmt::format("it has no label {}enforce", kPodSecurityPrefix);
  // Its author has said that it may do nothing, and no file says otherwise.
  const bool may_idle =
      selection.takes_all && version.rule.spec()["paramRef"]["parameterNotFoundAction"].text == "Allow";
  return version.lacks_parameters() && !may_idle ? "the binding's parameters do not exist" : "";
}

class ReleaseReader {
 public:
  ReleaseReader(Client& client, const RuleApi& api, const Selection& selection, const std::string& parameters_namespace)
      : client_(client), api_(api), selection_(selection), parameters_namespace_(parameters_namespace) {}

  ApiResult<Release> read() {
    names_ = selection_.takes_all ? TRY(stored_names()) : selection_.rules;
    const auto has_neighbours = [](const RuleName& name) { return has_webhooks(name.kind) || mutates(name.kind); };
    if (std::ranges::any_of(names_, has_neighbours)) TRY(read_neighbours());
    Release release;
    for (const RuleName& name : names_) {
      RuleVersion& version = release.rules.emplace_back(TRY(version_of_rule(name)));
      if (version.why_not_stored.empty()) version.why_not_stored = why_it_is_idle(version, selection_);
    }
    for (const RuleName& name : selection_.namespaces) {
      auto version = version_of_rule(name);
      if (version || !version.error().is_forbidden()) release.namespaces.push_back(TRY(std::move(version)));
    }
    return release;
  }

 private:
  const ApiResult<std::vector<Rule>>& listed(RuleKind kind) {
    if (!lists_.contains(kind)) lists_.emplace(kind, api_.list(client_, kind));
    return lists_.at(kind);
  }

  ApiResult<std::vector<RuleName>> stored_names() {
    std::vector<RuleName> names;
    for (const RuleKind kind :
         {RuleKind::kValidating, RuleKind::kMutating, RuleKind::kBinding, RuleKind::kMutatingBinding,
          RuleKind::kNamespace, RuleKind::kQuota, RuleKind::kLimitRange}) {
      if (!listed(kind)) return tl::unexpected(listed(kind).error());
      for (const Rule& rule : *listed(kind)) {
        const bool takes_writes = !rule.object["metadata"]["deletionTimestamp"].is_set();
        if (kind != RuleKind::kNamespace || (declares_pod_security(rule.object) && takes_writes))
          names.push_back(rule.id);
      }
    }
    return names;
  }

  ApiResult<void> read_neighbours() {
    std::vector<Rule> all;
    for (const RuleKind kind : {RuleKind::kValidating, RuleKind::kMutating, RuleKind::kMutatingPolicy}) {
      const auto& rules = listed(kind);
      if (!rules && !rules.error().is_forbidden()) return tl::unexpected(rules.error());
      const auto needs_it = [&](const RuleName& name) {
        return has_webhooks(kind) && mutates(name.kind) == mutates(kind);
      };
      if (!rules && std::ranges::any_of(names_, needs_it)) return {};
      if (rules) all.insert(all.end(), rules->begin(), rules->end());
    }
    neighbours_ = std::make_shared<const std::vector<Rule>>(std::move(all));
    return {};
  }

  ApiResult<Rule> get(const RuleName& name) {
    const RuleKind counted = is_policy(name.kind) ? binding_kind(name.kind) : name.kind;
    const bool goes_by_list =
        lists_.contains(name.kind) || std::ranges::count(names_, counted, &RuleName::kind) > kMostSingleReads;
    if (goes_by_list && listed(name.kind)) {
      const std::vector<Rule>& rules = *listed(name.kind);
      if (const auto found = std::ranges::find(rules, name, &Rule::id); found != rules.end()) return *found;
    }
    return api_.get(client_, name);
  }

  ApiResult<Parameters> parameters_of(const Rule& policy, const Rule& binding) {
    if (!takes_parameters(policy, binding)) return Parameters{};
    const std::string key = to_json(policy.spec()["paramKind"]) + to_json(binding.spec()["paramRef"]);
    if (const auto known = parameters_.find(key); known != parameters_.end()) return known->second;
    auto objects = read_parameters(client_, policy, binding, parameters_namespace_);
    Parameters parameters{.are_unread = !objects && objects.error().is_forbidden()};
    if (!binding.spec()["paramRef"]["namespace"].is_set()) parameters.namespace_name = parameters_namespace_;
    if (!parameters.are_unread) parameters.objects = TRY(std::move(objects));
    if (!parameters.objects.empty() && !selection_.declared.empty())
      parameters.schema = TRY(read_parameter_schema(client_, policy));
    return parameters_[key] = std::move(parameters);
  }

  ApiResult<RuleVersion> stored_version(const RuleName& name) {
    RuleVersion version{.rule = TRY(get(name)), .neighbours = neighbours_};
    if (!is_binding(name.kind)) return version;
    version.policy = TRY(get(policy_name_of(version.rule)));
    version.parameters = TRY(parameters_of(*version.policy, version.rule));
    return version;
  }

  ApiResult<RuleVersion> version_of_rule(const RuleName& name) {
    auto stored = stored_version(name);
    if (!stored && stored.error().is_not_found()) {
      const ApiError& error = stored.error();
      return RuleVersion{
          .rule = {name}, .why_not_stored = error.detail.empty() ? error.message : error.detail, .is_missing = true};
    }
    RuleVersion version = TRY(std::move(stored));
    version.additions = additions_of_clouds(version.rule.object);
    hold_against(selection_.declared, selection_.default_namespace, version);
    return version;
  }

  Client& client_;
  const RuleApi& api_;
  const Selection& selection_;
  const std::string& parameters_namespace_;
  std::vector<RuleName> names_;
  std::map<RuleKind, ApiResult<std::vector<Rule>>> lists_;
  std::map<std::string, Parameters> parameters_;
  std::shared_ptr<const std::vector<Rule>> neighbours_;
};

}  // namespace

ApiResult<Release> read_release(Client& client, const RuleApi& api, const Selection& selection,
                                const std::string& parameters_namespace) {
  return ReleaseReader(client, api, selection, parameters_namespace).read();
}

}  // namespace inforce::admission
