// inforce rollout status
#include <memory>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/rollout_flags.h"
#include "rollout/snapshot.h"

namespace inforce::cli {
namespace {

using rollout::Ending;
using rollout::Snapshot;

constexpr Duration kPause{500};

struct StatusFlags {
  RolloutFlags rollout;
  bool watches = false;
  bool ends_at_a_pause = false;
  std::string timeout = "0";
};

// Leaves the last that it saw in `snapshot`.
Result<Ending> watch(const NamedRollout& named, bool ends_at_a_pause, Duration timeout, Snapshot& snapshot) {
  EventLoop& loop = named.client->loop();
  Alarm deadline(loop);
  if (timeout > Duration(0)) deadline.set(timeout, [&] { loop.set_interrupted(true); });
  const std::string fingerprint = snapshot.deployment ? snapshot.deployment->fingerprint : "";
  std::string shown;
  const auto show = [&](const std::string& line) {
    if (std::exchange(shown, line) != line) print_to_stderr(line + "\n");
  };
  while (true) {
    if (const auto ending = ending_of(snapshot, fingerprint, ends_at_a_pause)) return *ending;
    show(one_line(snapshot));
    while (true) {
      if (!loop.run_for(kPause)) return Ending{false, "timed out: " + one_line(snapshot)};
      auto next = rollout::take_snapshot(*named.client, named.namespace_name, named.name);
      if (next) {
        snapshot = std::move(*next);
        break;
      }
      if (next.error().is_not_found()) return Ending{false, "the Rollout was deleted"};
      if (!loop.is_interrupted()) show("warning: " + printable(next.error().message));
    }
  }
}

ExitCode verdict_on(const Snapshot& snapshot) {
  if (!snapshot.is_current()) return ExitCode::kUnknown;
  if (snapshot.rollout.status.message.starts_with(rollout::kTroubleLead)) return ExitCode::kDrift;
  const auto ending = ending_of(snapshot, snapshot.deployment ? snapshot.deployment->fingerprint : "", false);
  return ending && !ending->is_success ? ExitCode::kDrift : ExitCode::kInForce;
}

Result<ExitCode> run_status(StatusFlags& flags) {
  const Duration timeout = TRY(in_context("--timeout", parse_duration(flags.timeout)));
  const NamedRollout named = TRY(flags.rollout.resolve());
  Snapshot snapshot = TRY(rollout::take_snapshot(*named.client, named.namespace_name, named.name));
  std::optional<Ending> ending;
  if (flags.watches || flags.ends_at_a_pause) ending = TRY(watch(named, flags.ends_at_a_pause, timeout, snapshot));
  TRY(print(named.format == Format::kJson ? to_json(snapshot) : to_text(snapshot)));
  if (!ending) return verdict_on(snapshot);
  if (!ending->is_success) print_notice("not released", ending->reason);
  return ending->is_success ? ExitCode::kInForce : ExitCode::kDrift;
}

}  // namespace

Command rollout_status_command() {
  return {"rollout", "status", "Show a release, step by step", [](Flags& flags) -> Action {
            const auto own = std::make_shared<StatusFlags>();
            flags.toggle("-w,--watch", own->watches, "Wait for its end: exit 0 if it is complete, else 1");
            flags.toggle("--until-approval", own->ends_at_a_pause,
                         "Watch, but also exit 0 once a step waits for approval");
            flags.text("--timeout", "TIME", own->timeout, "Give up watching after this long");
            own->rollout.declare(flags);
            return [own] { return run_status(*own); };
          }};
}

}  // namespace inforce::cli
