// Which rules a barrier is to prove.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "areas/admission/rules/rule_api.h"
#include "kube/api/manifests.h"

namespace inforce::admission {

using Tell = std::function<void(const std::string&)>;  // progress, a line at a time

struct Selection {
  bool takes_all = false;  // whatever is stored, in place of `rules`
  std::vector<RuleName> rules;
  std::vector<RuleName> namespaces;  // as Release::namespaces
  std::vector<Manifest> declared;    // must be stored before anything is proved
  std::vector<std::string> unbound;  // the files' policies that have no binding, in words
  std::string default_namespace;     // for those of them that name none
};

// Checks the rules that the user has named. With none, it takes all that the files declare: for a policy that has no
// binding there, those in the cluster.
Result<Selection> complete(Selection selection, Client& client, const RuleApi& api);

// Fails if the files declare a binding whose policy is neither in them nor stored. Storing such a binding would switch
// a working rule off.
Status check_policies_exist(Client& client, const RuleApi& api, const Selection& selection);

}  // namespace inforce::admission
