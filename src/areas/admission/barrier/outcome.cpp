#include "areas/admission/barrier/outcome.h"

#include <fmt/format.h>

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

}  // namespace

Verdict Outcome::verdict() const {
  if (!guarantee) return Verdict::kDrift;
  return *guarantee == Guarantee::kSampled ? Verdict::kUnknown : Verdict::kInForce;
}

std::vector<std::string> not_covered(const RuleVersion& rule_version, const Census& census) {
  std::vector<std::string> gaps{"a write that timed out may still be stored"};
  if (rule_version.rule.id.kind != RuleKind::kMutating) gaps[0] += "; `inforce admission audit` finds it";
  for (const Webhook& webhook : rule_version.rule.webhooks) {
    if (webhook.fails_open)
      gaps.push_back(fmt::format(
          "webhook \"{}\" has failurePolicy: Ignore, and lets writes by while its backend is down", webhook.name));
  }
  if (rule_version.policy && fails_open(*rule_version.policy))
    gaps.emplace_back("the policy has failurePolicy: Ignore, and lets by a write that it fails on");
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
  OrderedJson json{{"schema", "inforce.barrier/v1"},
                   {"verdict", name_of(outcome.verdict())},
                   {"guarantee", name_or_null(outcome.guarantee)},
                   {"seconds", seconds_of(outcome)},
                   {"rule", {{"kind", kind_name(outcome.rule.kind)}, {"name", outcome.rule.name}}},
                   {"servers", servers}};
  if (!outcome.reasons.empty()) json["reason"] = fmt::format("{}", fmt::join(outcome.reasons, "; "));
  json["notCovered"] = outcome.not_covered;
  return pretty(json);
}

std::string to_text(const Outcome& outcome) {
  std::string text = printable(outcome.rule.text()) + "\n";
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
