// workload/autoscaler
#pragma once

#include <string>
#include <vector>

#include "areas/workload/judge/judging.h"
#include "kube/api/mask.h"

namespace inforce::workload {

struct Autoscaler {
  // A metric that is a part of a request.
  struct Utilization {
    std::string resource;
    std::string container;  // empty: all
  };
  struct Failure {
    std::string message;
    std::optional<Time> since;
  };

  ObjectRef object;
  std::string target_group;
  std::string target;  // such as Deployment/web
  std::vector<Utilization> utilizations;
  std::optional<Time> created;
  std::optional<Failure> failure;  // by its conditions
  std::string trouble;             // why it can't be read
  bool is_active = false;
  bool is_disabled = false;  // as its target is scaled to zero
  bool is_asked_about = false;

  static Mask mask();
  static Autoscaler read(const Value& object, const Judging& judging);
};

void judge_autoscalers(const std::vector<Autoscaler>& all, const Inventory& inventory, const Judging& judging,
                       Report& report);

}  // namespace inforce::workload
