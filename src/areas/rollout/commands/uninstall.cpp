// inforce rollout uninstall
#include <nlohmann/json.hpp>

#include "areas/rollout/commands/commands.h"
#include "areas/rollout/install/uninstall.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"
#include "check/formats/wrap.h"

namespace inforce::cli {
namespace {

struct UninstallFlags {
  std::string namespace_name;
  bool is_confirmed = false;
  std::string timeout = "2m";
  std::string format = "table";
  ClusterFlags cluster;
};

Result<ExitCode> run_uninstall(UninstallFlags& flags) {
  using Json = nlohmann::ordered_json;
  const Format format = TRY(parse_format(flags.format));
  const Duration timeout = TRY(in_context("--timeout", parse_duration(flags.timeout)));
  Client& client = *TRY(TRY(flags.cluster.run_context()).connect());
  const std::string namespace_name = client.namespace_for(flags.namespace_name);
  TRY(path_segment(namespace_name));
  std::vector<std::string> left;
  if (flags.is_confirmed) {
    TRY(rollout::uninstall(client, namespace_name, timeout,
                           [](const std::string& step) { print_notice("done", step); }));
  } else {
    for (const rollout::Removal& step : TRY(rollout::plan_uninstall(client, namespace_name)))
      left.push_back(step.description);
  }
  std::string text = left.empty() ? "Nothing of the controller's is left, except any Rollouts and their CRD.\n"
                                  : "Once the controller has stopped, --confirm will:\n";
  for (const std::string& step : left) text += wrap("  - ", printable(step));
  const Json json{{"schema", "inforce.uninstall/v1"}, {"done", left.empty()}, {"steps", left}};
  TRY(print(format == Format::kJson ? pretty(json) : text));
  return left.empty() ? ExitCode::kInForce : ExitCode::kDrift;
}

}  // namespace

Action declare_rollout_uninstall(Flags& flags) {
  const auto own = std::make_shared<UninstallFlags>();
  flags.text("-n,--namespace", "NAME", own->namespace_name, "The controller's, if not the context's");
  flags.toggle("--confirm", own->is_confirmed, "Carry the plan out");
  flags.text("--timeout", "TIME", own->timeout, "How long to wait for the controller to stop, and to try again (2m)");
  flags.text("-o,--output", "FORMAT", own->format, "table or json");
  flags.refuse_repeats();
  own->cluster.declare(flags);
  return [own] { return run_uninstall(*own); };
}

}  // namespace inforce::cli
