// inforce rollout approve, pause, resume and abort
#include <memory>

#include "base/document.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/rollout_flags.h"
#include "rollout/steer.h"

namespace inforce::cli {
namespace {

using rollout::Order;

Result<ExitCode> run_steer(RolloutFlags& flags, Order order) {
  const NamedRollout named = TRY(flags.resolve());
  const std::string outcome = TRY(steer(*named.client, named.namespace_name, named.name, order));
  Node json;
  json.set("namespace", named.namespace_name);
  json.set("name", named.name);
  json.set("outcome", outcome);
  TRY(print(
      (named.format == Format::kJson ? to_json(json) : printable(fmt::format("rollout/{} {}", named.name, outcome))) +
      "\n"));
  return ExitCode::kInForce;
}

Command steering(std::string name, std::string summary, Order order) {
  return {"rollout", std::move(name), std::move(summary), [order](Flags& flags) -> Action {
            const auto own = std::make_shared<RolloutFlags>();
            own->declare(flags);
            return [own, order] { return run_steer(*own, order); };
          }};
}

}  // namespace

Command rollout_approve_command() {
  return steering("approve", "Let a paused step go on to the next", Order::kApprove);
}
Command rollout_pause_command() { return steering("pause", "Take no further step, and keep the split", Order::kPause); }
Command rollout_resume_command() { return steering("resume", "Undo a pause", Order::kResume); }
Command rollout_abort_command() {
  return steering("abort", "Hold every pod on stable until the template changes", Order::kAbort);
}

}  // namespace inforce::cli
