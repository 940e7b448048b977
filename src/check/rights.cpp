#include "check/rights.h"

#include <algorithm>

#include "base/text.h"

namespace inforce {

Result<std::string> full_resource_name(const std::string& given) {
  std::string name = lowercase(given);
  const bool is_plain =
      !name.empty() && std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || c == '.' || c == '-'; });
  if (is_plain &&
      (contains(name, ".") ||
       is_among(name, {"pods", "configmaps", "secrets", "services", "serviceaccounts", "persistentvolumeclaims",
                       "persistentvolumes", "namespaces", "nodes", "resourcequotas", "limitranges"})))
    return name;
  if (name == "jobs") return name + ".batch";
  if (is_among(name, {"pipelineruns", "taskruns", "customruns"})) return name + ".tekton.dev";
  if (name == "workflows") return name + ".argoproj.io";
  return fail("give {} as a plural with its group, such as deployments.apps", quote(given));
}

Status add_on_each(const std::vector<std::string>& names, const Verbs& verbs, const std::string& namespace_name,
                   Rights& rights) {
  for (const std::string& name : names) rights.push_back({verbs, TRY(full_resource_name(name)), namespace_name});
  return {};
}

}  // namespace inforce
