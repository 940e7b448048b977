// The Rollout CRD. As it is installed it serves v1beta1 alone, since v1alpha1 needs a controller to convert it.
#pragma once

#include "areas/rollout/install/install.h"

namespace inforce::rollout {

std::string crd_yaml();
std::string analysis_crd_yaml();

ApiResult<Value> get_crd(Client& client);
bool is_our_crd(const Value& crd);
// Keeps the stored one's metadata.
Value with_our_definition(Value stored_crd);

// Fails unless the cluster has our CRD, which it creates or updates if it may. It never touches someone else's.
Status ensure_crd(Client& client, bool may_install);

// Creates it, or brings an older one up to date.
Status install_analysis_crd(Client& client);

// Writes only if the stored CRD differs, and has that version at all.
Status serve_v1alpha1(Client& client, const Registration& registration, const std::string& ca_bundle);
// None if it isn't served.
std::optional<Request> stop_serving_v1alpha1(const Value& crd);

}  // namespace inforce::rollout
