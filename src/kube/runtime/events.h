// Kubernetes Events, which `kubectl describe` shows.
#pragma once

#include <string>

#include "kube/client/client.h"

namespace inforce {

struct Event {
  std::string api_version;
  std::string kind;
  std::string namespace_name;
  std::string name;
  std::string uid;
  std::string reason;
  std::string message;
  bool is_warning = false;
};

// Sends them in the background, and drops those that fail or come in a flood.
class EventRecorder {
 public:
  EventRecorder(const Client& original, std::string component)
      : client_(original, original.config().endpoint), component_(std::move(component)) {}

  void record(const Event& event);
  // Waits until all are sent, and fails if one since the last call was not. Not for use inside a callback.
  ApiResult<void> flush();

 private:
  Client client_;
  std::string component_;
  std::size_t under_way_ = 0;
  ApiResult<void> sent_;
};

}  // namespace inforce
