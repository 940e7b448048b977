// A policy file, whose canonical form must be a policy that means the same; and a retention resource.
#include "areas/gc/policy/canonical.h"
#include "areas/gc/resources/policy_resource.h"
#include "support.h"

using namespace inforce::gc;

void fuzz(const std::string& text) {
  if (const auto object = inforce::read_document("file", text)) {
    for (const auto& resource : {kClusterRetentionPolicies, kRetentionPolicies}) {
      const PolicyResource stored = PolicyResource::read_stored(resource, *object);
      require(stored.fingerprint().bytes > 0 && !inforce::compact(stored.status.to_json()).empty());
    }
  }
  const auto policy = parse_policy("file", text);
  if (!policy) return;
  const std::string first = inforce::pretty(canonical(*policy));
  const auto again = parse_policy("file", first);
  require(again && inforce::pretty(canonical(*again)) == first);
}
