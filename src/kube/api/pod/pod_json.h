// Pods from and to Kubernetes' JSON.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "kube/api/json_view.h"
#include "kube/api/pod/pod.h"

namespace inforce {

struct PodReading {
  bool keep_labels = false;
  // For error messages, when the text comes from a file.
  std::string_view file;
  int first_line = 1;
};

// Fails for an object that says it is of another kind. A bad value fails a file, and is a server's pod's `trouble`.
Result<Pod> parse_pod(JsonView json, const PodReading& reading);

// A Pod that holds nothing but what parse_pod keeps, and parses back to the same.
std::string pod_to_json(const Pod& pod);

}  // namespace inforce
