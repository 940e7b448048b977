// Asks a kubelet, through the API server, for its evidence.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "areas/limits/evidence/observation.h"
#include "kube/client/client.h"

namespace inforce::limits {

void fetch_cgroups(Client& client, const std::string& node, std::function<void(Result<NodeCgroups, Gap>)> done,
                   const std::string& usage_of = "");

// Gives none if it can't be had. The checks that need it then say so.
void fetch_kubelet_config(Client& client, const std::string& node,
                          std::function<void(std::optional<KubeletConfig>)> done);

}  // namespace inforce::limits
