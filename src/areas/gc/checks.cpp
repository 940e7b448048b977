#include "areas/gc/checks.h"

#include <array>

namespace inforce::gc {

std::span<const Check> checks() {
  static constexpr std::array<Check, 1> kChecks{
      {{kPolicySync, Basis::kMeasured,
        "The retention policy on a host or in the cluster is the one in the file, it runs, and what it deletes goes.",
        "That its rules cover all that piles up.",
        "Drift: the installed config, runner or units differ from the desired ones or were edited; a drop-in overrides "
        "a unit; systemd has not loaded them; the timer is not enabled and active; or the last run failed, used other "
        "files or is overdue; or a finalizer still holds what an earlier run deleted. The finding's `type` says "
        "which.\n"
        "In a cluster, the chart's CronJob or the retention resources are compared likewise. One that is suspended, "
        "broken or refused is drift too.\n"
        "Warning: the last run fell short, as when a finalizer held what it had just deleted, a rule matches nothing "
        "or removes nothing, or a backlog is left.\n"
        "Pending: it is installed and has not run yet. Unknown: the host could not be asked."}}};
  return kChecks;
}

}  // namespace inforce::gc
