// The controller's decide function: the one next thing to do for a Deployment and its Rollouts. No I/O.
#pragma once

#include <optional>
#include <vector>

#include "rollout/split.h"

namespace inforce::rollout {

struct Observed {
  std::vector<Rollout> rollouts;  // all that name it
  std::optional<Deployment> deployment;
  std::vector<ReplicaSet> sets;   // as owned_by gives them
  bool webhook_was_seen = false;  // to act on it, just now
  // Changes with whatever decides whether the webhook is called, so that it is then probed again.
  std::string guard_version;
  std::string why_unguarded;  // if its configuration shows that already
};

// It points into what was observed.
struct Action {
  enum class Kind {
    kWait,
    kWriteStatus,
    kAddFinalizer,
    kRemoveFinalizer,
    kAdopt,         // label the Deployment, for the webhook
    kProbe,         // see that the webhook acts on it
    kChooseStable,  // from a list that is fresh, since a wrong choice can't be taken back
    kMove,
    kFence,          // puts up or takes down that of `move.set`
    kSaveStable,     // keeps the template of `move.set` in the Rollout, or with none forgets it
    kRestoreStable,  // from that
    kNameAwaited,    // writes the status, with the pod of `move.set` that it waits for
    kHandBack,       // end the hold
    kLetGo,          // end it, and remove the label too
  };

  Kind kind = Kind::kWait;
  const Rollout* rollout = nullptr;  // null if there is none
  Progress status;                   // what its status should be by now
  Move move;
  std::optional<Time> wake_at;
};

// Of several Rollouts for one Deployment, the one that is carried out.
const Rollout* owner_among(const std::vector<Rollout>& rollouts);

// Adds to the message what it waits for.
void name_awaited(Progress& status, const ReplicaSet& set, std::string pod);

Action next_action(const Observed& observed, Time now);

}  // namespace inforce::rollout
