// An object that a rule must deny or change. It is only ever sent as a dry run.
#pragma once

#include <string>
#include <vector>

#include "kube/api/manifests.h"
#include "kube/client/matching.h"

namespace inforce::admission {

struct Witness {
  std::string where;  // file:line
  Value object;
  std::string namespace_name;  // empty if its kind has none
  Collection collection;       // to create it in
  Attributes write;
};

// `declared` must hold none of them.
Result<std::vector<Manifest>> read_witnesses(const std::vector<std::string>& paths,
                                             const std::vector<Manifest>& declared);
// `namespace_flag` is -n, if that was given. `declared` may hold the witness's namespace.
Result<Witness> place_witness(Client& client, Manifest manifest, const std::string& namespace_flag,
                              const std::vector<Manifest>& declared);

}  // namespace inforce::admission
