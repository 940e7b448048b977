#include "areas/admission/barrier/release/selection.h"

#include <algorithm>
#include <set>

#include "areas/admission/barrier/release/declared.h"
#include "areas/admission/rules/built_in.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

using Declarations = std::vector<std::pair<RuleName, const Manifest*>>;

// Each of several charts may bring the namespace that they share. Applied in turn, each would undo the other's labels.
Result<std::vector<Manifest>> with_namespaces_merged(std::vector<Manifest> manifests) {
  std::vector<Manifest> merged;
  for (Manifest& manifest : manifests) {
    const auto is_the_same = [&](const Manifest& other) {
      return other.kind() == "Namespace" && name_of(other.object) == name_of(manifest.object);
    };
    const auto first = manifest.kind() == "Namespace" ? std::ranges::find_if(merged, is_the_same) : merged.end();
    if (first == merged.end()) {
      merged.push_back(std::move(manifest));
      continue;
    }
    for (const char* part : {"labels", "annotations"}) {
      for (const Value& entry : manifest.object["metadata"][part].children) {
        const Value& earlier = first->object["metadata"][part][entry.key];
        if (earlier.is_set() && earlier.text != entry.text)
          return fail("{}:{}: {} gives this namespace another {}", manifest.file, entry.line, first->where(),
                      quote(entry.key));
        first->object.ensure("metadata").ensure(part).set(entry.key, entry);
      }
    }
  }
  return merged;
}

Result<Declarations> declarations_in(const Selection& selection, const RuleApi& api) {
  Declarations all;
  std::set<RuleName> seen;
  for (const Manifest& manifest : selection.declared) {
    const auto name = rule_name_of(manifest, selection.default_namespace);
    if (!name) continue;
    if (!api.serves(name->kind))
      return fail("{}: the cluster does not serve {}", manifest.where(), resource_name(name->kind));
    TRY(manifest.root()["metadata"]["name"].required_text());
    if (!seen.insert(*name).second) return fail("{}: {} is declared twice", manifest.where(), name->text());
    all.emplace_back(*name, &manifest);
  }
  return all;
}

Status check_named(const Selection& selection, const Declarations& declarations, const RuleApi& api) {
  for (const RuleName& rule : selection.rules) {
    if (!api.serves(rule.kind)) return fail("the cluster does not serve {}", resource_name(rule.kind));
    const bool is_declared =
        std::ranges::find(declarations, rule, &Declarations::value_type::first) != declarations.end();
    if (!selection.declared.empty() && !is_binding(rule.kind) && !is_declared)
      return fail("{}: does not declare {}", selection.declared[0].file, rule.text());
  }
  return {};
}

// Takes the policies that it finds a binding for out of `unbound`.
Result<std::vector<RuleName>> stored_bindings_of(Declarations& unbound, Client& client, const RuleApi& api) {
  std::vector<RuleName> bindings;
  std::set<RuleName> bound;
  for (const RuleKind kind : {RuleKind::kPolicy, RuleKind::kMutatingPolicy}) {
    if (std::ranges::none_of(unbound, [&](const auto& policy) { return policy.first.kind == kind; })) continue;
    for (const Rule& binding : TRY(api.list(client, binding_kind(kind)))) {
      if (std::ranges::find(unbound, policy_name_of(binding), &Declarations::value_type::first) == unbound.end())
        continue;
      bindings.push_back(binding.id);
      bound.insert(policy_name_of(binding));
    }
  }
  std::erase_if(unbound, [&](const auto& policy) { return bound.contains(policy.first); });
  return bindings;
}

}  // namespace

Result<Selection> complete(Selection selection, Client& client, const RuleApi& api) {
  selection.declared = TRY(with_namespaces_merged(std::move(selection.declared)));
  const Declarations declarations = TRY(declarations_in(selection, api));
  TRY(check_named(selection, declarations, api));
  if (selection.takes_all || !selection.rules.empty()) return selection;

  Declarations unbound;
  std::set<RuleName> bound;
  for (const auto& [name, manifest] : declarations) {
    if (is_binding(name.kind)) bound.insert({policy_kind(name.kind), manifest->object["spec"]["policyName"].text});
    if (is_policy(name.kind)) {
      unbound.emplace_back(name, manifest);
    } else if (name.kind == RuleKind::kNamespace && !declares_pod_security(manifest->object)) {
      selection.namespaces.push_back(name);
    } else {
      selection.rules.push_back(name);
    }
  }
  std::erase_if(unbound, [&](const auto& policy) { return bound.contains(policy.first); });
  for (const RuleName& binding : TRY(stored_bindings_of(unbound, client, api))) {
    if (std::ranges::find(selection.rules, binding) == selection.rules.end()) selection.rules.push_back(binding);
  }
  for (const auto& [name, manifest] : unbound) {
    const std::string fault = fmt::format("{}: {} has no binding, here or in the cluster, so it can't be in force",
                                          manifest->where(), name.text());
    if (selection.rules.empty()) return fail("{}", fault);
    selection.unbound.push_back(fault);
  }
  if (selection.rules.empty()) {
    return fail(
        "{}: declares no webhook configuration, admission policy, binding, Pod Security level, quota or limit range",
        selection.declared[0].file);
  }
  return selection;
}

Status check_policies_exist(Client& client, const RuleApi& api, const Selection& selection) {
  const Declarations declarations = TRY(declarations_in(selection, api));
  for (const auto& [name, manifest] : declarations) {
    if (!is_binding(name.kind)) continue;
    const Field named = manifest->root()["spec"]["policyName"];
    const RuleName policy{policy_kind(name.kind), TRY(named.required_text())};
    if (std::ranges::find(declarations, policy, &Declarations::value_type::first) != declarations.end()) continue;
    const auto stored = api.get(client, policy);
    if (!stored && !stored.error().is_not_found()) return tl::unexpected<Error>(stored.error());
    if (!stored)
      return named.error(fmt::format("the policy {} is not found, here or in the cluster", quote(policy.name)));
  }
  return {};
}

}  // namespace inforce::admission
