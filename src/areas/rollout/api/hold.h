// A workload in mid-release is held: its spec has the values under which the built-in controller spreads no new
// template. The user's own values wait in an annotation. No I/O.
//
// A Deployment is paused under Recreate, the one state in which several ReplicaSets are left alone. A StatefulSet has a
// partition above every ordinal, but while a canary is being made. A DaemonSet is updated OnDelete.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "areas/rollout/api/int_or_percent.h"
#include "areas/rollout/api/kind.h"
#include "base/document/document.h"
#include "kube/api/release_marks.h"

namespace inforce::rollout {

// On a workload, it brings updates to our webhook.
inline constexpr std::string_view kManagedLabel = "inforce.dev/managed";

// To the built-in controller this means that all are kept, the stable one too when it has no pods.
inline constexpr Count kEndlessHistory = std::numeric_limits<std::int32_t>::max();
inline constexpr Count kClosedPartition = std::numeric_limits<std::int32_t>::max();

struct Strategy {
  bool is_recreate = false;
  IntOrPercent max_surge{25, true};
  IntOrPercent max_unavailable{25, true};

  // Takes what a rollingUpdate gives, and keeps the rest.
  void take(const Value& rolling_update);
  bool operator==(const Strategy&) const = default;
};

inline constexpr Strategy kOneAtATime{.max_surge = {0}, .max_unavailable = {1}};

struct UsersValues {
  Strategy strategy;
  Count history_limit = 10;
  bool is_paused = false;  // by `paused`, OnDelete or a partition: no pod is to be replaced unasked
  bool is_on_delete = false;
  Count partition = 0;

  static UsersValues of(Kind kind, const Value& spec);
  // The fields of the spec that a hold changes, as a JSON object.
  [[nodiscard]] std::string spec_json(Kind kind) const;
  bool operator==(const UsersValues&) const = default;
};

struct Hold {
  static constexpr std::size_t kUidLength = 8;

  std::string id;        // the start of the workload's UID, and its generation
  Count generation = 0;  // the workload's last before the hold
  std::string from;      // the fingerprint of its template then
  std::string stable;    // the name of that ReplicaSet or ControllerRevision, once the controller has chosen it
  UsersValues saved;
  bool was_empty = false;    // it had no replicas then
  std::string written_over;  // the resourceVersion that this was last changed on top of
  std::string later_stable;  // the stable template's fingerprint, if that is not `from`
  std::string restored;      // the template's fingerprint, if it came by kRestoreAnnotation
  Kind kind = Kind::kDeployment;
  Count partition = kClosedPartition;  // that a StatefulSet has now

  [[nodiscard]] const std::string& stable_fingerprint() const { return later_stable.empty() ? from : later_stable; }
  // It began on another object, which this one is a copy of, as from a backup.
  [[nodiscard]] bool is_copied_to(const std::string& uid) const { return !id.starts_with(uid.substr(0, kUidLength)); }

  // None unless the annotation is there, and the spec still holds the workload.
  static std::optional<Hold> of(Kind kind, const Value& workload);
  // What the annotation says, whatever has become of the spec.
  static std::optional<Hold> noted_on(Kind kind, const Value& workload);
  [[nodiscard]] std::string annotation() const;
  // What the spec has meanwhile.
  [[nodiscard]] UsersValues held_values() const;
  bool operator==(const Hold&) const = default;
};

}  // namespace inforce::rollout
