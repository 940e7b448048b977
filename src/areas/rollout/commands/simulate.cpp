// inforce rollout simulate
#include <memory>

#include "areas/rollout/commands/commands.h"
#include "areas/rollout/plan/simulate.h"
#include "base/text.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"

namespace inforce::cli {
namespace {

constexpr std::size_t kMostSizes = 1000;

struct SimulateFlags {
  std::vector<std::string> files;
  std::string sizes;
  std::string format = "table";
  ClusterFlags cluster;
};

Result<ExitCode> run_simulate(const SimulateFlags& flags) {
  const Format format = TRY(parse_format(flags.format));
  if (flags.files.empty()) return fail("give the Rollout, its workload and any autoscaler with -f");
  std::vector<rollout::Count> sizes;
  for (const std::string_view size : flags.sizes.empty() ? std::vector<std::string_view>() : split(flags.sizes, ','))
    sizes.push_back(
        static_cast<rollout::Count>(TRY(parse_count("--replicas", trim(size), 0, rollout::kMostSimulatedReplicas))));
  if (sizes.size() > kMostSizes) return fail("--replicas: takes {} sizes at most", kMostSizes);
  const auto simulations = TRY(rollout::simulate(TRY(read_manifests(flags.files)), sizes));
  TRY(print(format == Format::kJson ? to_json(simulations) : to_text(simulations)));
  return ExitCode::kInForce;
}

}  // namespace

Action declare_rollout_simulate(Flags& flags) {
  const auto own = std::make_shared<SimulateFlags>();
  flags.texts("-f,--filename", "FILE", own->files, "A file, a folder or - (stdin)");
  flags.text("--replicas", "N,N,...", own->sizes, "Go through these sizes, not the autoscaler's range");
  flags.text("-o,--output", "FORMAT", own->format, "table or json");
  own->cluster.declare(flags);  // unused here, but an alias may put them before any command
  return [own] { return run_simulate(*own); };
}

}  // namespace inforce::cli
