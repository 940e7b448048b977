// What the webhook makes of an update to a managed workload. No I/O.
#pragma once

#include <optional>
#include <string_view>

#include "areas/rollout/api/hold.h"

namespace inforce::rollout {

// Only under this field manager, and from our own user, does a request speak for our label and annotation.
inline constexpr std::string_view kControllerManager = "inforce-controller";
// The controller sends this label with a value that no server takes, so that a write which the webhook must complete
// fails if the webhook is not asked.
inline constexpr std::string_view kUnadmittedLabel = "inforce.dev/needs-webhook";
inline constexpr std::string_view kUnadmitted = "the inforce webhook was not asked";

// A pod template as JSON, which the webhook moves into the spec. So server-side apply never takes the sender for the
// template's owner, and refuses the next upgrade.
inline constexpr std::string_view kRestoreAnnotation = "inforce.dev/restore-template";

struct Guarded {
  Kind kind = Kind::kDeployment;
  bool is_managed = false;
  std::optional<Hold> hold;
  std::optional<UsersValues> restored;  // if a hold ends
  bool holds_it_back = false;           // the write has asked for what only a release gives
};

// A held value that is sent back says nothing. Any other is the user's new wish.
void take_wishes(Hold& hold, const Value& spec, Count stored_partition);

// `sent` may be our own earlier result, as the server asks again if a later webhook changes it.
Guarded guard(Kind kind, const Value& stored, const Value& sent, bool claims_to_be_the_controller);

// The JSON patch that undoes a rise of a fenced ReplicaSet. A refusal would stop the built-in controller's whole pass.
std::string patch_for_fenced(const Value& stored, const Value& sent);

// The JSON patch that keeps a held StatefulSet's currentRevision. The built-in controller moves that on once every pod
// is new, as at 0 replicas, and would then make nothing but canaries.
std::string patch_for_status(const Value& stored, const Value& sent);

// The JSON patch that makes `sent` so.
std::string patch_for(const Value& sent, const Guarded& guarded);

}  // namespace inforce::rollout
