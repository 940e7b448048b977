// Stores what a user's files declare.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "areas/admission/rules/rule_api.h"
#include "kube/api/manifests.h"

namespace inforce::admission {

// Tries all the objects as dry runs before it stores any, and stores the rules last. A rule's webhooks or spec replace
// the stored ones whole, since a selector that another manager left behind would exempt what the file does not.
Status apply(Client& client, std::vector<Manifest> manifests, const std::string& namespace_flag,
             const std::function<void(const std::string&)>& tell);

}  // namespace inforce::admission
