// One cluster or one user of a kubeconfig. Private to client/.
#pragma once

#include <filesystem>

#include "base/document/field.h"
#include "kube/config/config.h"

namespace inforce {

struct KubeconfigEntry {
  Field body;
  std::filesystem::path folder;  // of its file, which relative paths start from
};

Result<Endpoint> read_cluster(const KubeconfigEntry& cluster);
Result<User> read_user(const KubeconfigEntry& user, const KubeconfigEntry& cluster);
Result<Impersonation> read_impersonation(const KubeconfigEntry& user);

}  // namespace inforce
