// The objects in what a user gives to -f.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/document/field.h"
#include "base/result.h"
#include "kube/api/pod/pod.h"

namespace inforce {

// A directory stands for its .json, .yaml and .yml files, as with kubectl. Anything else stands for itself.
Result<std::vector<std::string>> manifest_files(const std::string& path);

using ObjectHandler = std::function<Status(std::string_view kind, const Value& object)>;
// Visits each object, and each item of a list.
Status for_each_object(TextReader& input, const ObjectHandler& visit);

struct Manifest {
  std::string file;
  Value object;

  [[nodiscard]] const std::string& api_version() const { return object["apiVersion"].text; }
  [[nodiscard]] const std::string& kind() const { return object["kind"].text; }
  [[nodiscard]] Field root() const { return {file, object}; }
  [[nodiscard]] std::string where() const { return fmt::format("{}:{}", file, object.line); }
};

// All the objects in these files and folders: at least one, and 2,000 at most.
Result<std::vector<Manifest>> read_manifests(const std::vector<std::string>& paths);

// Passes over objects of other kinds.
Result<std::vector<Pod>> read_pods(TextReader& input, bool keep_labels);

}  // namespace inforce
