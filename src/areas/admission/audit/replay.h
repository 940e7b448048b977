// Sends each stored object of one resource again as a dry-run create, at a bounded rate and in bounded memory.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "areas/admission/audit/trial.h"
#include "kube/api/selector.h"
#include "kube/client/discovery.h"
#include "kube/client/pods.h"

namespace inforce::admission {

struct ReplayOptions {
  ApiResource resource;
  std::string namespace_name;  // empty: all
  Selector selector;
  std::size_t rate = 0;  // dry runs a second; zero lifts the bound
  std::size_t concurrency = 1;
  std::optional<Duration> watch;         // goes on with new objects for this long, or until the loop is interrupted
  SharedPodList* shared_pods = nullptr;  // gets the first list too
  // The objects are workloads, and each one's next pod is sent in its place, if its labels meet this.
  std::optional<Selector> next_pods;
  // Neither is called from the loop, so they may wait.
  std::function<bool(const ObjectRef&)> is_tried = [](const ObjectRef&) { return true; };
  std::function<bool(const ObjectRef&)> may_be_mutated = [](const ObjectRef&) { return false; };
};

// `on_result` is not called from the loop, so it may wait. An error means that some objects were not seen. Objects
// that are being deleted are passed over.
ApiResult<void> replay(Client& client, const ReplayOptions& options, const std::function<void(Replayed)>& on_result);

}  // namespace inforce::admission
