// A Deployment in mid-release is paused under Recreate, the one state in which the built-in controller leaves several
// ReplicaSets alone. The user's own values wait in an annotation. No I/O.
#pragma once

#include <optional>
#include <string>

#include "areas/rollout/api/int_or_percent.h"
#include "base/document/document.h"

namespace inforce::rollout {

// On a Deployment, it brings updates to our webhook.
inline constexpr std::string_view kManagedLabel = "inforce.dev/managed";
inline constexpr std::string_view kHoldAnnotation = "inforce.dev/release";

struct Strategy {
  bool is_recreate = false;
  IntOrPercent max_surge{25, true};
  IntOrPercent max_unavailable{25, true};

  // Takes what a rollingUpdate gives, and keeps the rest.
  void take(const Value& rolling_update);
  bool operator==(const Strategy&) const = default;
};

struct UsersValues {
  Strategy strategy;
  Count history_limit = 10;
  bool is_paused = false;

  static UsersValues of(const Value& deployment_spec);
  bool operator==(const UsersValues&) const = default;
};

struct Hold {
  static constexpr std::size_t kUidLength = 8;

  std::string id;        // the start of the Deployment's UID, and its generation
  Count generation = 0;  // the Deployment's last before the hold
  std::string from;      // the fingerprint of its template then
  std::string stable;    // the name of that ReplicaSet, once the controller has chosen it
  UsersValues saved;
  bool was_empty = false;    // it had no replicas then
  std::string written_over;  // the resourceVersion that the webhook last changed this on top of
  std::string later_stable;  // the stable template's fingerprint, if that is not `from`

  [[nodiscard]] const std::string& stable_fingerprint() const { return later_stable.empty() ? from : later_stable; }
  // It began on another object, which this one is a copy of, as from a backup.
  [[nodiscard]] bool is_copied_to(const std::string& uid) const { return !id.starts_with(uid.substr(0, kUidLength)); }

  // None unless the annotation is there and the strategy is still Recreate, on a Deployment that is managed or paused.
  static std::optional<Hold> of(const Value& workload);
  // What the annotation says, whatever has become of the spec.
  static std::optional<Hold> noted_on(const Value& workload);
  [[nodiscard]] std::string annotation() const;
  bool operator==(const Hold&) const = default;
};

// As a Deployment spells them.
std::string strategy_json(const Strategy& strategy);

}  // namespace inforce::rollout
