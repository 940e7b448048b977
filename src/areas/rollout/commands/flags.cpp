#include "areas/rollout/commands/flags.h"

#include "areas/rollout/plan/plan.h"
#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/discovery.h"

namespace inforce::cli {

namespace {

// As kubectl spells kinds.
std::optional<rollout::Kind> kind_spelt(std::string_view word) {
  const std::string kind = lowercase(split(word, '.').front());
  if (is_among(kind, {"deploy", "deployment", "deployments"})) return rollout::Kind::kDeployment;
  if (is_among(kind, {"sts", "statefulset", "statefulsets"})) return rollout::Kind::kStatefulSet;
  if (is_among(kind, {"ds", "daemonset", "daemonsets"})) return rollout::Kind::kDaemonSet;
  return std::nullopt;
}

Result<std::string> rollout_for(Client& client, const std::string& namespace_name, rollout::Kind kind,
                                const std::string& name) {
  auto rollouts = TRY(Api<rollout::Rollout>(client, namespace_name).list());
  std::erase_if(rollouts, [&](const rollout::Rollout& one) { return one.kind != kind || one.workload != name; });
  if (rollouts.empty())
    return fail("no Rollout in namespace {} is for the {} {}", namespace_name, name_of(kind), quote(name));
  const rollout::Rollout* owner = owner_among(rollouts);
  return (owner != nullptr ? *owner : rollouts.front()).meta.name;
}

}  // namespace

void RolloutFlags::declare(Flags& flags) {
  flags.text("NAME", "", name_, "The Rollout, or its workload as in deployment/web", true);
  flags.text("-n,--namespace", "NAME", namespace_name_, "Its namespace, if not the context's");
  flags.text("-o,--output", "FORMAT", format_, "table or json");
  cluster_.declare(flags);
}

Result<NamedRollout> RolloutFlags::resolve() {
  const Format format = TRY(parse_format(format_));
  const auto parts = split(name_, '/');
  const auto kind = parts.size() == 2 && !parts[0].empty() ? kind_spelt(parts[0]) : std::nullopt;
  std::string name(kind || (parts.size() == 2 && lowercase(parts[0]).starts_with("rollout")) ? parts[1] : name_);
  TRY(path_segment(name));
  const RunContext context = TRY(cluster_.run_context());
  Client* client = TRY(context.connect());
  const auto served = discover_kind(*client, rollout::kApiVersion, "Rollout");
  if (!served)
    return fail("{}{}", served.error().message,
                served.error().is_not_found() ? "; `inforce controller --install-crds` adds it" : "");
  if (kind) name = TRY(rollout_for(*client, client->namespace_for(namespace_name_), *kind, name));
  return NamedRollout{client, client->namespace_for(namespace_name_), name, format, context.kubectl_flags};
}

}  // namespace inforce::cli
