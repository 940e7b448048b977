// What the controller would delete, by the retention resources.
#pragma once

#include "areas/gc/resources/stored.h"

namespace inforce::gc {

struct PreviewOptions {
  std::vector<PolicyResource> declared;  // they stand in for the stored ones of their names, as if they were applied
  std::string namespace_name;            // empty for all
  std::optional<std::size_t> limit;
  PlanView view;
};

// Each rule's name begins with its policy's.
Result<Plan> preview_resources(Client& client, const PreviewOptions& options);

}  // namespace inforce::gc
