// A Deployment, StatefulSet, DaemonSet or CronJob, as it is stored.
#pragma once

#include "areas/workload/judge/judging.h"
#include "base/text.h"
#include "kube/api/mask.h"
#include "kube/api/resource.h"

namespace inforce::workload {

Mask workload_mask();

struct Declared {
  const Resource& resource;
  const Value& object;

  [[nodiscard]] bool is(const Resource& other) const { return resource.kind == other.kind; }
  [[nodiscard]] const Value& pod_template() const;
  [[nodiscard]] std::int64_t replicas() const;
  [[nodiscard]] bool is_held() const;
  // Whether its status is about the spec that it has.
  [[nodiscard]] bool is_observed() const;
  // What keeps pods of an old template, if anything.
  [[nodiscard]] Cause brake() const;
  [[nodiscard]] std::int64_t old_pods(const Workload& workload, const Judging& judging) const;
};

// Joins it with its pods.
Workload& add_declared(const Declared& declared, const Judging& judging, Inventory& inventory);

inline std::int64_t count_in(const Value& field) { return parse_integer(field.text).value_or(0); }

}  // namespace inforce::workload
