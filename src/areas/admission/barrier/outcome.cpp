#include "areas/admission/barrier/outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/document/json_text.h"
#include "base/text.h"
#include "check/formats/wrap.h"

namespace inforce::admission {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson name_or_null(const std::optional<Guarantee>& guarantee) {
  return guarantee ? OrderedJson(name_of(*guarantee)) : OrderedJson();
}

double seconds_of(const Outcome& outcome) { return std::chrono::duration<double>(outcome.time).count(); }

std::string_view meaning_of(const std::optional<Guarantee>& guarantee) {
  if (!guarantee) return "not seen to be in force";
  constexpr std::array kMeanings{
      "sampled: in force as far as was seen, which is no promise for later writes",
      "waited: in force on every API server, and the longest possible earlier write was waited out",
      "drained: in force on every API server, and all earlier writes were seen to end"};
  return kMeanings.at(static_cast<std::size_t>(*guarantee));
}

bool has_answered(const RuleVersion& version, std::size_t rule, const Sightings& seen) {
  if (version.kind() == RuleKind::kNamespace)
    return seen.enforced_levels.contains(rule) || seen.witnessed.contains(rule);
  const auto is_silent = [&](const Webhook& webhook) {
    return is_ever_called(webhook) && !seen.answering_webhooks.contains({rule, webhook.name});
  };
  return std::ranges::any_of(version.rule.webhooks, is_ever_called) &&
         std::ranges::none_of(version.rule.webhooks, is_silent);
}

std::vector<std::string> ways_past(const RuleVersion& version) {
  std::vector<std::string> gaps;
  for (const Webhook& webhook : version.rule.webhooks) {
    if (webhook.fails_open && is_ever_called(webhook))
      gaps.push_back(fmt::format(
          "webhook \"{}\" has failurePolicy: Ignore, and lets writes by while its backend is down", webhook.name));
  }
  if (has_webhooks(version.kind()) && std::ranges::none_of(version.rule.webhooks, is_ever_called))
    gaps.emplace_back("none of its webhooks matches any write");
  if (version.policy && fails_open(*version.policy))
    gaps.emplace_back("the policy has failurePolicy: Ignore, and lets by a write that it fails on");
  if (version.lacks_parameters()) gaps.emplace_back("the binding finds no parameters, so it stops no write");
  if (only_warns(version.rule)) gaps.emplace_back("the binding's validationActions lack Deny, so it stops no write");
  return gaps;
}

OrderedJson name_to_json(const RuleName& name) {
  OrderedJson json{{"kind", kind_name(name.kind)}, {"name", name.name}};
  if (!name.namespace_name.empty()) json["namespace"] = name.namespace_name;
  return json;
}

OrderedJson rule_to_json(const RuleOutcome& rule) {
  OrderedJson json = name_to_json(rule.name);
  json["witnessed"] = rule.is_witnessed;
  if (has_webhooks(rule.name.kind) || rule.name.kind == RuleKind::kNamespace) json["answered"] = rule.has_answered;
  if (!rule.untried.empty()) json["untried"] = rule.untried;
  if (!rule.additions.empty()) json["additions"] = rule.additions;
  if (!rule.waiting_for.empty()) json["waitingFor"] = rule.waiting_for;
  return json;
}

std::string_view state_of(const RuleOutcome& rule) {
  if (!rule.is_loaded || !rule.waiting_for.empty()) return "waiting";
  if (rule.is_witnessed) return "witnessed";
  return rule.has_answered ? "answers, not witnessed" : "loaded, not witnessed";
}

}  // namespace

Verdict Outcome::verdict() const {
  if (!guarantee) return Verdict::kDrift;
  return *guarantee == Guarantee::kSampled ? Verdict::kUnknown : Verdict::kInForce;
}

std::vector<RuleOutcome> rule_outcomes(const Release& release, const std::vector<const Proof*>& proofs) {
  std::vector<RuleOutcome> outcomes;
  outcomes.reserve(release.rules.size());
  for (const RuleVersion& version : release.rules) {
    const std::size_t rule = outcomes.size();
    const auto on_all = [&](const auto& holds) { return !proofs.empty() && std::ranges::all_of(proofs, holds); };
    RuleOutcome& outcome = outcomes.emplace_back(
        RuleOutcome{.name = version.rule.id, .additions = version.additions, .waiting_for = version.why_not_stored});
    outcome.is_loaded = on_all([](const Proof* proof) { return proof->step() > Proof::Step::kLoad; });
    outcome.is_witnessed = on_all([&](const Proof* proof) { return proof->seen.witnessed.contains(rule); });
    outcome.has_answered = on_all([&](const Proof* proof) { return has_answered(version, rule, proof->seen); });
    for (const Proof* proof : proofs) {
      if (proof->seen.untried.contains(rule)) outcome.untried = proof->seen.untried.at(rule);
    }
  }
  for (const Proof* proof : proofs) {
    for (const Hold& hold : proof->agenda ? proof->agenda->holds() : Holds()) {
      for (const std::size_t rule : hold.rules) outcomes[rule].waiting_for = hold.cause;
    }
  }
  return outcomes;
}

std::vector<std::string> not_covered(const Release& release, const Census& census) {
  std::vector<std::string> gaps{"a write that timed out may still be stored; `inforce admission audit` finds it"};
  for (std::size_t rule = 0; rule < release.rules.size(); ++rule) {
    for (const std::string& gap : ways_past(release.rules[rule])) gaps.push_back(release.lead_for(rule) + gap);
  }
  for (const RuleVersion& version : release.namespaces) {
    for (const std::string& addition : version.additions) gaps.push_back(version.rule.id.text() + ": " + addition);
  }
  if (census.stale_leases > 0)
    gaps.push_back(
        fmt::format("{} no longer renewed: such a server is taken to be gone, but may only be cut off from etcd",
                    count_of(census.stale_leases, "identity Lease")));
  return gaps;
}

std::string to_json(const Outcome& outcome) {
  OrderedJson servers = OrderedJson::array();
  for (const ServerOutcome& server : outcome.servers) {
    OrderedJson& entry =
        servers.emplace_back(OrderedJson{{"address", server.address}, {"guarantee", name_or_null(server.guarantee)}});
    if (!server.started.empty()) entry["started"] = server.started;
    if (!server.guarantee) entry["waitingFor"] = server.waiting_for;
  }
  OrderedJson rules = OrderedJson::array();
  for (const RuleOutcome& rule : outcome.rules) rules.push_back(rule_to_json(rule));
  OrderedJson json{{"schema", "inforce.barrier/v1"},
                   {"verdict", name_of(outcome.verdict())},
                   {"guarantee", name_or_null(outcome.guarantee)},
                   {"seconds", seconds_of(outcome)},
                   {"rule", outcome.rules.empty() ? OrderedJson() : name_to_json(outcome.rules[0].name)},
                   {"rules", rules},
                   {"servers", servers}};
  if (!outcome.reasons.empty()) json["reason"] = fmt::format("{}", fmt::join(outcome.reasons, "; "));
  json["notCovered"] = outcome.not_covered;
  return pretty(json);
}

std::string to_text(const Outcome& outcome) {
  std::string text;
  for (const RuleOutcome& rule : outcome.rules) {
    text += fmt::format("{}: {}\n", printable(rule.name.text()), state_of(rule));
    for (const std::string& addition : rule.additions) text += wrap("  note: ", printable(addition));
    if (rule.is_witnessed && !rule.untried.empty()) text += wrap("  note: ", printable(rule.untried));
  }
  for (const ServerOutcome& server : outcome.servers) {
    const std::string lead = fmt::format("  {:9}", server.guarantee ? name_of(*server.guarantee) : "waiting");
    text += wrap(lead, printable(server.address + (server.started.empty() ? "" : ", started " + server.started)));
  }
  for (const std::string& reason : outcome.reasons)
    text += wrap(outcome.guarantee ? "  why no better: " : "  why: ", printable(reason));
  for (const std::string& gap : outcome.not_covered) text += wrap("  not covered: ", printable(gap));
  return text + wrap("", fmt::format("After {:.1f} s, {}", seconds_of(outcome), meaning_of(outcome.guarantee)));
}

}  // namespace inforce::admission
