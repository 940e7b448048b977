// What the webhook makes of an update to a managed Deployment. No I/O.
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

struct Guarded {
  bool is_managed = false;
  std::optional<Hold> hold;
  std::optional<UsersValues> restored;  // if a hold ends
};

// A held value that is sent back says nothing. Any other is the user's new wish.
void take_wishes(UsersValues& saved, const Value& spec);

// `sent` may be our own earlier result, as the server asks again if a later webhook changes it.
Guarded guard(const Value& stored, const Value& sent, bool claims_to_be_the_controller);

// The JSON patch that undoes a rise of a fenced ReplicaSet. A refusal would stop the built-in controller's whole pass.
std::string patch_for_fenced(const Value& stored, const Value& sent);

// The JSON patch that makes `sent` so.
std::string patch_for(const Value& sent, const Guarded& guarded);

}  // namespace inforce::rollout
