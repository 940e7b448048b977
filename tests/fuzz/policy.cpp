// A policy file, whose canonical form must be a policy that means the same.
#include "areas/gc/policy/canonical.h"
#include "support.h"

using namespace inforce::gc;

void fuzz(const std::string& text) {
  const auto policy = parse_policy("file", text);
  if (!policy) return;
  const std::string first = inforce::pretty(canonical(*policy));
  const auto again = parse_policy("file", first);
  require(again && inforce::pretty(canonical(*again)) == first);
}
