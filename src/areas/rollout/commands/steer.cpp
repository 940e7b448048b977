// inforce rollout approve, pause, resume and abort
#include <memory>

#include "areas/rollout/commands/commands.h"
#include "areas/rollout/commands/flags.h"
#include "areas/rollout/commands/orders.h"
#include "base/document/document.h"
#include "base/text.h"

namespace inforce::cli {
namespace {

using rollout::Order;

Result<ExitCode> run_steer(RolloutFlags& flags, Order order) {
  const NamedRollout named = TRY(flags.resolve());
  const std::string outcome = TRY(steer(*named.client, named.namespace_name, named.name, order));
  Value json;
  json.set("namespace", named.namespace_name);
  json.set("name", named.name);
  json.set("outcome", outcome);
  TRY(print(
      (named.format == Format::kJson ? to_json(json) : printable(fmt::format("rollout/{} {}", named.name, outcome))) +
      "\n"));
  return ExitCode::kInForce;
}

}  // namespace

Declare declare_rollout_order(Order order) {
  return [order](Flags& flags) -> Action {
    const auto own = std::make_shared<RolloutFlags>();
    own->declare(flags);
    return [own, order] { return run_steer(*own, order); };
  };
}

}  // namespace inforce::cli
