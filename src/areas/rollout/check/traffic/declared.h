// What a Rollout of any controller's declares of its traffic just now. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/rollout/api/objects.h"
#include "areas/rollout/traffic/routers/router.h"

namespace inforce::rollout {

struct DeclaredTraffic {
  std::string stable_service;
  std::string canary_service;  // none if the versions share one
  std::vector<std::string> http_routes;
  std::vector<std::string> ingresses;
  std::string nginx_prefix{kNginxPrefix};
  std::string other_router;  // one whose weights we can't read

  std::string hash_label;
  std::string stable_hash;
  std::string canary_hash;

  bool is_in_a_release = false;
  bool is_split = false;  // so each Service is to have one version
  double percent = 0;     // for the canaries
  bool has_matches = false;
  bool is_untold = false;             // at this step, its controller's weights don't follow from what is declared
  bool has_rules_of_its_own = false;  // its owner may send some requests to one side only

  bool is_moving = false;  // its controller has yet to get there
  std::optional<Time> since;
  std::optional<TrafficStatus> reported;  // by ours
  std::optional<Rung> proof;
  std::string misfit;  // of the counted requests
};

// None unless it routes traffic. `is_ours` if inforce's controller runs it. `replicas` are its workload's.
std::optional<DeclaredTraffic> traffic_declared_by(const Value& rollout, bool is_ours,
                                                   std::optional<Count> replicas = {});
std::optional<DeclaredTraffic> traffic_declared_by_argo(const Value& rollout);

// Of Argo's steps up to the current one, out of maxTrafficWeight.
double weight_under_argo(const Value& rollout);

}  // namespace inforce::rollout
