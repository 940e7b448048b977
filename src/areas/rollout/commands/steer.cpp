// inforce rollout approve, promote, pause, resume, abort, retry, undo and dismiss
#include <limits>
#include <memory>
#include <nlohmann/json.hpp>

#include "areas/rollout/commands/commands.h"
#include "base/document/json_text.h"
#include "base/text.h"

namespace inforce::cli {
namespace {

using rollout::Order;

struct SteerFlags {
  RolloutFlags rollout;
  bool is_forced = false;
  std::string to_revision;
};

Result<ExitCode> run_steer(SteerFlags& flags, Order order) {
  rollout::OrderOptions options{flags.is_forced};
  if (!flags.to_revision.empty())
    options.to_revision =
        TRY(parse_count("--to-revision", flags.to_revision, 1, std::numeric_limits<std::int32_t>::max()));
  const NamedRollout named = TRY(flags.rollout.resolve());
  const auto [outcome, version, warning] = TRY(steer(named, order, options));
  nlohmann::ordered_json json{{"namespace", named.namespace_name}, {"name", named.name}, {"outcome", outcome}};
  if (version) json["version"] = {{"revision", version->revision}, {"images", version->images}};
  if (!warning.empty()) json["warning"] = warning;
  std::string text = printable(fmt::format("rollout/{} {}", named.name, outcome));
  if (version) text += fmt::format("\nEvery pod will get {}.", printable(version->text()));
  TRY(print((named.format == Format::kJson ? compact_ascii(json) : text) + "\n"));
  if (!warning.empty()) print_notice("warning", warning);
  return ExitCode::kInForce;
}

}  // namespace

Declare declare_rollout_order(Order order) {
  return [order](Flags& flags) -> Action {
    const auto own = std::make_shared<SteerFlags>();
    if (order == Order::kApprove)
      flags.toggle("--force", own->is_forced,
                   "Also while the canaries are not healthy, or have not passed their analysis");
    if (order == Order::kUndo)
      flags.text("--to-revision", "N", own->to_revision, "As `kubectl rollout history` counts (the last stable one)");
    own->rollout.declare(flags);
    return [own, order] { return run_steer(*own, order); };
  };
}

}  // namespace inforce::cli
