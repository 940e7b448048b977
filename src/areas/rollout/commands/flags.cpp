#include "areas/rollout/commands/flags.h"

#include "areas/rollout/api/spec.h"
#include "base/text.h"
#include "kube/client/discovery.h"

namespace inforce::cli {

void RolloutFlags::declare(Flags& flags) {
  flags.text("NAME", "", name_, "The Rollout", true);
  flags.text("-n,--namespace", "NAME", namespace_name_, "Its namespace, if not the context's");
  flags.text("-o,--output", "FORMAT", format_, "table or json");
  cluster_.declare(flags);
}

Result<NamedRollout> RolloutFlags::resolve() {
  const Format format = TRY(parse_format(format_));
  const auto parts = split(name_, '/');
  const std::string name(parts.size() == 2 && lowercase(parts[0]).starts_with("rollout") ? parts[1] : name_);
  TRY(path_segment(name));
  const RunContext context = TRY(cluster_.run_context());
  Client* client = TRY(context.connect());
  const auto served = discover_kind(*client, rollout::kApiVersion, "Rollout");
  if (!served)
    return fail("{}{}", served.error().message,
                served.error().is_not_found() ? "; `inforce controller --install-crds` adds it" : "");
  return NamedRollout{client, client->namespace_for(namespace_name_), name, format, context.kubectl_flags};
}

}  // namespace inforce::cli
