// What --policy names: a policy file, or retention resources in a file or a folder.
#pragma once

#include "areas/gc/resources/policy_resource.h"

namespace inforce::gc {

struct Declared {
  std::optional<Policy> policy;
  std::vector<PolicyResource> resources;  // if there is no such policy

  // For what only a policy file can do.
  [[nodiscard]] Result<const Policy*> policy_file() const;
};

// "-" is standard input. Errors name `shown_name`, if one is given. Objects of other kinds are passed over.
Result<Declared> read_declared(const std::string& path, const std::string& shown_name = "");

// Gives each team's policy that names no namespace this one, as kubectl does.
Status place_in(const std::string& namespace_name, std::vector<PolicyResource>& resources);

}  // namespace inforce::gc
