#include "areas/admission/barrier/preparation.h"

#include <algorithm>

#include "areas/admission/barrier/probes/samples.h"
#include "areas/admission/barrier/release/apply.h"
#include "areas/admission/barrier/release/reader.h"
#include "areas/admission/barrier/witness/witness_verdict.h"
#include "areas/admission/dry_run/dry_run.h"
#include "areas/admission/rules/built_in.h"
#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

std::ptrdiff_t count_mutating(const std::vector<RuleName>& rules) {
  return std::ranges::count_if(rules, mutates, &RuleName::kind);
}

Status check_one_mutates(const BarrierOptions& options, std::ptrdiff_t mutating_rules) {
  if (options.own_change.empty() || mutating_rules == 1) return {};
  return fail("--changes is for one mutating rule, and there are {}", mutating_rules);
}

// So that a useless witness stops `apply` before it changes any rule.
Status try_witness(Client& client, const Witness& witness, const std::vector<RuleName>& rules, bool applies) {
  const auto exempts_it = [&](const RuleName& rule) { return is_exempt(witness.write.resource, rule.kind); };
  if (!rules.empty() && std::ranges::all_of(rules, exempts_it))
    return fail("{}: {} are exempt from such rules, so none can be a witness", witness.where,
                witness.write.resource.name);
  if (!applies || count_mutating(rules) > 0) {
    const Status right = check_right_to_create(client, witness);
    return right ? right
                 : check_witness_is_usable({.cause = Refusal::Cause::kNoRight, .message = right.error().message},
                                           witness);
  }
  const auto refusal = refusal_in(client.fetch(dry_run(witness.collection, witness.object)));
  return refusal ? check_witness_is_usable(*refusal, witness) : Status{};
}

// Those whose CRD is in the files, or else the others.
Status place_witnesses(Client& client, const BarrierOptions& options, bool of_new_kinds, Preparation& preparation) {
  const Selection& selection = preparation.selection;
  for (const Manifest& manifest : options.witnesses) {
    if (is_defined_in(selection.declared, manifest) != of_new_kinds) continue;
    if (of_new_kinds) wait_until_served(client, manifest, options.tell);
    Witness witness = TRY(place_witness(client, manifest, options.namespace_flag, selection.declared));
    TRY(try_witness(client, witness, selection.rules, options.applies));
    preparation.trials.witnesses.push_back(std::move(witness));
  }
  return {};
}

// Few rules look at a PodTemplate, and nothing comes of one.
Result<std::vector<Witness>> choose_carriers(Client& client, const BarrierOptions& options,
                                             const std::vector<Witness>& witnesses) {
  const bool follows_witness =
      options.namespace_flag.empty() && !witnesses.empty() && !witnesses[0].namespace_name.empty();
  const Witness sample =
      sample_of(to_api_resource(resources::kPodTemplates),
                follows_witness ? witnesses[0].namespace_name : client.namespace_for(options.namespace_flag));
  TRY(in_context("-n", sample.collection.check()));
  const auto labels = labels_of_namespace(client, sample.namespace_name);
  // Whoever stores the files may bring it.
  const bool may_yet_come = !options.selection.declared.empty() && !options.applies;
  if (witnesses.empty() && !labels && labels.error().is_not_found() && !may_yet_come)
    return fail("no namespace is named {}; give one for the dry runs with -n", quote(sample.namespace_name));
  const Status may_create = check_right_to_create(client, sample);
  if (witnesses.empty()) TRY(in_context("with no witness, the sentinels take a dry run of a PodTemplate", may_create));
  std::vector<Witness> carriers;
  if (may_create) carriers.push_back(sample);
  for (const Witness& witness : witnesses) {
    const auto is_alike = [&](const Witness& other) {
      return other.write.resource.kind == witness.write.resource.kind;
    };
    if (std::ranges::none_of(carriers, is_alike)) carriers.push_back(witness);
  }
  // No policy is asked about this one, so it reaches the validating webhooks past a policy that denies every kind.
  Witness& review = carriers.emplace_back(sample_of(to_api_resource(resources::kSelfSubjectReviews), ""));
  review.object.erase("spec");
  return carriers;
}

// For what no file promises, and so no one is going to store.
Status check_is_there(const Release& release, const Selection& selection, bool applies) {
  if (release.rules.empty()) return fail("the cluster has no admission rule");
  if (selection.takes_all || (!selection.declared.empty() && !applies)) return {};
  for (const RuleVersion& version : release.rules) {
    if (version.is_missing) return fail("{}: {}", version.rule.id.text(), version.why_not_stored);
    if (version.kind() == RuleKind::kNamespace && !declares_pod_security(version.rule.object))
      return fail("{}: {}, so it declares no rule", version.rule.id.text(), version.why_not_stored);
  }
  return {};
}

}  // namespace

Result<Preparation> prepare(Client& client, const BarrierOptions& options) {
  Preparation preparation{TRY(RuleApi::discover(client))};
  const Selection& selection = preparation.selection = TRY(complete(options.selection, client, preparation.api));
  if (!selection.takes_all) TRY(check_one_mutates(options, count_mutating(selection.rules)));
  Trials& trials = preparation.trials;
  trials.own_change = options.own_change;
  TRY(place_witnesses(client, options, false, preparation));
  const auto place_the_rest = [&]() -> Status {
    TRY(place_witnesses(client, options, true, preparation));
    trials.carriers = TRY(choose_carriers(client, options, trials.witnesses));
    return {};
  };
  if (options.applies) TRY(check_policies_exist(client, preparation.api, selection));
  TRY(options.applies ? apply(client, selection.declared, options.namespace_flag, options.tell, place_the_rest)
                      : place_the_rest());

  if (trials.witnesses.size() == 1 && selection.rules.size() == 1)
    preparation.parameters_namespace = trials.witnesses[0].namespace_name;
  preparation.release = TRY(read_release(client, preparation.api, selection, preparation.parameters_namespace));
  TRY(check_is_there(preparation.release, selection, options.applies));
  if (selection.takes_all)
    TRY(check_one_mutates(options, std::ranges::count_if(preparation.release.rules, mutates, &RuleVersion::kind)));
  return preparation;
}

}  // namespace inforce::admission
