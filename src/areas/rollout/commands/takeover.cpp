// inforce rollout takeover
#include <memory>
#include <nlohmann/json.hpp>

#include "areas/rollout/commands/commands.h"
#include "areas/rollout/install/takeover.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"
#include "check/formats/wrap.h"

namespace inforce::cli {
namespace {

using rollout::Preflight;

struct TakeoverFlags {
  bool is_confirmed = false;
  std::string format = "table";
  ClusterFlags cluster;
};

std::string as_json(const Preflight& result) {
  using Json = nlohmann::ordered_json;
  Json obstacles = Json::array();
  for (const auto& [object, reason] : result.obstacles) obstacles.push_back({{"object", object}, {"reason", reason}});
  return pretty(Json{{"schema", "inforce.takeover/v1"},
                     {"done", result.steps.empty()},
                     {"rollouts", result.rollouts},
                     {"obstacles", obstacles},
                     {"steps", result.steps}});
}

std::string as_text(const Preflight& result) {
  const std::string rollouts = count_of(result.rollouts, "Rollout");
  if (result.steps.empty())
    return fmt::format("The CRD is inforce's, with {}. `inforce controller` can run.\n", rollouts);
  std::string text = fmt::format("To take over {}:\n", rollouts);
  for (const std::string& step : result.steps) text += wrap("  - ", printable(step));
  if (result.obstacles.empty()) return text + "Nothing stands in the way. Give --confirm to do it.\n";
  text += "In the way:\n";
  for (const auto& [object, reason] : result.obstacles)
    text += wrap("  - ", printable(fmt::format("{}: {}", object, reason)));
  return text;
}

Result<ExitCode> run_takeover(TakeoverFlags& flags) {
  const Format format = TRY(parse_format(flags.format));
  Client& client = *TRY(TRY(flags.cluster.run_context()).connect());
  const auto tell = [](const std::string& step) { print_notice("done", step); };
  const Preflight result = TRY(flags.is_confirmed ? rollout::take_over(client, tell) : rollout::preflight(client));
  TRY(print(format == Format::kJson ? as_json(result) : as_text(result)));
  return result.steps.empty() ? ExitCode::kInForce : ExitCode::kDrift;
}

}  // namespace

Action declare_rollout_takeover(Flags& flags) {
  const auto own = std::make_shared<TakeoverFlags>();
  flags.toggle("--confirm", own->is_confirmed, "Carry the plan out");
  flags.text("-o,--output", "FORMAT", own->format, "table or json");
  flags.refuse_repeats();
  own->cluster.declare(flags);
  return [own] { return run_takeover(*own); };
}

}  // namespace inforce::cli
