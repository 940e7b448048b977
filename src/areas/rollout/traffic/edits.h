// The requests by which a release claims its owner's objects, and makes and removes its own. No I/O.
#pragma once

#include "areas/rollout/traffic/state.h"
#include "kube/client/collection.h"

namespace inforce::rollout {

// Only the label and the annotation are sent, and the webhook brings the spec in line. So server-side apply never
// takes us for the spec's owner. With no claims, the object is as its owner last wrote it.
Request set_claims(const Resource& resource, const Value& object, const std::vector<Claim>& claims);

// An object of ours that goes when `owner` does. It has the owner's labels, by which a Prometheus may find it.
Value made_after(const Resource& resource, const Value& owner, const std::string& name, const Claim& claim);
// Whether it has the spec, the labels and the annotations of `wanted`, and perhaps more.
bool is_as_wanted(const Value& stored, const Value& wanted);
// `stored` is null if there is none yet.
Request put(const Resource& resource, const Stored& stored, const Value& wanted);
Request remove_own(const Resource& resource, const Value& stored);

}  // namespace inforce::rollout
