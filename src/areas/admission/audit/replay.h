// Sends each stored object of one resource again as a dry-run create, at a bounded rate and in bounded memory.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "areas/admission/dry_run/refusal.h"
#include "check/finding.h"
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
};

struct Replayed {
  ObjectRef object;
  std::optional<Time> created;
  std::optional<Refusal> refusal;         // none: it would be stored
  bool has_ephemeral_containers = false;  // which no create may have, so they were left out
  bool is_new = false;                    // it came after the first list
};

// `on_result` is not called from the loop, so it may wait. An error means that some objects were not seen. Objects
// that are being deleted are passed over.
ApiResult<void> replay(Client& client, const ReplayOptions& options, const std::function<void(Replayed)>& on_result);

}  // namespace inforce::admission
