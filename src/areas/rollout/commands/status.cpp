// inforce rollout status
#include <algorithm>
#include <memory>

#include "areas/rollout/check/snapshot.h"
#include "areas/rollout/checks.h"
#include "areas/rollout/commands/commands.h"
#include "areas/rollout/commands/flags.h"
#include "base/text.h"

namespace inforce::cli {
namespace {

using Clock = EventLoop::Clock;
using rollout::Ending;
using rollout::Judgement;
using rollout::Snapshot;

constexpr Duration kPause{500};

struct StatusFlags {
  RolloutFlags rollout;
  bool watches = false;
  bool ends_at_a_pause = false;
  std::string timeout = "0";
};

// Long enough for another replica of the controller to take over, and to catch up.
constexpr std::chrono::seconds kLongestDriftOnTheWay{30};

struct Sight {
  Snapshot snapshot;
  Judgement judgement;
};

ApiResult<Sight> look_at(const NamedRollout& named) {
  Sight sight{TRY(rollout::take_snapshot(*named.client, named.namespace_name, named.name))};
  sight.judgement = judge_snapshot(*named.client, sight.snapshot, named.kubectl_flags);
  return sight;
}

// A DaemonSet's excess is told of, but the release goes on beside it.
bool ends_a_watch(const Finding& finding) {
  return finding.verdict() == Verdict::kDrift && finding.detail(rollout::kExcessDetail).empty();
}

// The end that the status shows counts only once the check has nothing against it.
std::optional<Ending> checked_ending(std::optional<Ending> ending, const Judgement& judgement,
                                     Clock::duration drifting_for) {
  if (ending && !ending->is_success) return ending;
  const auto drift = std::ranges::find_if(judgement.findings, ends_a_watch);
  if (drift == judgement.findings.end()) return judgement.has(Verdict::kPending) ? std::nullopt : ending;
  const bool lacks_a_leader = drift->check == rollout::kProtection && drift->conclusion.deadline();
  const bool is_final = !lacks_a_leader && (ending || !needs_a_second_look(judgement) || drift->conclusion.deadline());
  if (drifting_for < (is_final ? rollout::kSecondLook : kLongestDriftOnTheWay)) return std::nullopt;
  return Ending{false, drift->reason};
}

// Leaves the last that it saw in `sight`.
Ending watch(const NamedRollout& named, bool ends_at_a_pause, Duration timeout, Sight& sight) {
  EventLoop& loop = named.client->loop();
  Alarm deadline(loop);
  if (timeout > Duration(0)) deadline.set(timeout, [&] { loop.set_interrupted(true); });
  const std::string fingerprint = sight.snapshot.workload ? sight.snapshot.workload->fingerprint : "";
  std::string shown;
  const auto show = [&](const std::string& line) {
    if (std::exchange(shown, line) != line) print_to_stderr(line + "\n");
  };
  std::optional<Clock::time_point> drifting_since;
  while (true) {
    const auto now = Clock::now();
    drifting_since = std::ranges::any_of(sight.judgement.findings, ends_a_watch)
                         ? std::optional(drifting_since.value_or(now))
                         : std::nullopt;
    if (const auto ending = checked_ending(ending_of(sight.snapshot, fingerprint, ends_at_a_pause), sight.judgement,
                                           now - drifting_since.value_or(now)))
      return *ending;
    show(one_line(sight.snapshot));
    while (true) {
      if (!loop.run_for(kPause)) return {false, "timed out: " + one_line(sight.snapshot)};
      auto next = look_at(named);
      if (loop.is_interrupted()) continue;
      if (next) {
        sight = std::move(*next);
        break;
      }
      if (next.error().is_not_found()) return {false, "the Rollout was deleted"};
      show("warning: " + printable(next.error().message));
    }
  }
}

Result<ExitCode> verdict_on(const NamedRollout& named, Sight& sight) {
  const auto has_failed = [&] {
    const Snapshot& snapshot = sight.snapshot;
    const auto ending = ending_of(snapshot, snapshot.workload ? snapshot.workload->fingerprint : "", false);
    return (ending && !ending->is_success) || snapshot.rollout.status.message.starts_with(rollout::kTroubleLead);
  };
  if (sight.snapshot.is_current() && !has_failed() && needs_a_second_look(sight.judgement)) {
    named.client->loop().run_for(rollout::kSecondLook);
    const Sight before = std::exchange(sight, TRY(look_at(named)));
    allow_for_change(sight.judgement, before.judgement, named.client->now());
  }
  if (!sight.snapshot.is_current()) return ExitCode::kUnknown;
  if (has_failed() || sight.judgement.has(Verdict::kDrift)) return ExitCode::kDrift;
  return sight.judgement.has(Verdict::kUnknown) ? ExitCode::kUnknown : ExitCode::kInForce;
}

Result<ExitCode> run_status(StatusFlags& flags) {
  const Duration timeout = TRY(in_context("--timeout", parse_duration(flags.timeout)));
  const NamedRollout named = TRY(flags.rollout.resolve());
  Sight sight = TRY(look_at(named));
  std::optional<Ending> ending;
  if (flags.watches || flags.ends_at_a_pause) ending = watch(named, flags.ends_at_a_pause, timeout, sight);
  const ExitCode code = !ending                                  ? TRY(verdict_on(named, sight))
                        : !ending->is_success                    ? ExitCode::kDrift
                        : sight.judgement.has(Verdict::kUnknown) ? ExitCode::kUnknown
                                                                 : ExitCode::kInForce;
  TRY(print(named.format == Format::kJson ? to_json(sight.snapshot, sight.judgement)
                                          : to_text(sight.snapshot, sight.judgement)));
  if (ending && !ending->is_success) print_notice("not released", ending->reason);
  return code;
}

}  // namespace

Action declare_rollout_status(Flags& flags) {
  const auto own = std::make_shared<StatusFlags>();
  flags.toggle("-w,--watch", own->watches, "Wait for its end: exit 0 if it is complete, else 1");
  flags.toggle("--until-approval", own->ends_at_a_pause, "Watch, but also exit 0 once a step waits for approval");
  flags.text("--timeout", "TIME", own->timeout, "Give up watching after this long");
  own->rollout.declare(flags);
  return [own] { return run_status(*own); };
}

}  // namespace inforce::cli
