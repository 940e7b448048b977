// The commands that findings offer. Each runs as printed, or says where to run it.
#pragma once

#include <string>

#include "areas/limits/evidence/observation.h"
#include "check/finding.h"

namespace inforce::limits {

class Fixes {
 public:
  // `flags` point a command at the cluster that was checked, such as " --context prod".
  static Fixes for_cluster(std::string flags) { return {"", std::move(flags)}; }
  // The evidence came from files, so kubectl's current context may be another cluster.
  static Fixes offline() { return {"in its cluster", ""}; }

  [[nodiscard]] Fix describe(const Pod& pod) const;
  [[nodiscard]] Fix recreate(const Pod& pod) const;
  [[nodiscard]] Fix close(const Gap& gap, const std::string& node) const;
  [[nodiscard]] Fix save_kubelet_config(const std::string& node) const;
  static Fix repair(const Pod& pod);
  static Fix read_on_node(const std::string& node);
  static Fix search_kubelet_log(const std::string& node, const std::string& text);

 private:
  Fixes(std::string place, std::string flags) : place_(std::move(place)), kubectl_("kubectl" + std::move(flags)) {}

  std::string place_;
  std::string kubectl_;
};

}  // namespace inforce::limits
