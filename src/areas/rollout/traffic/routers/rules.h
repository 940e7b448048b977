// An HTTPRoute's rules with a release's split laid over them, and taken off again. No I/O.
#pragma once

#include <span>
#include <string>

#include "areas/rollout/traffic/claim.h"

namespace inforce::rollout {

// Whether a backendRef of a route in that namespace is that Service.
bool leads_to(const Value& backend, std::string_view namespace_name, std::string_view service);
Count weight_of(const Value& backend);
// A rule's, with the one that stands for none.
std::vector<Value> matches_of(const Value& rule);
// Whether the first match's path takes every request that the second's does. For a pattern, only if they are the same.
bool path_covers(const Value& match, const Value& other);

struct LaidOver {
  Value rules;
  std::string problem;        // what had to be left out
  bool is_too_large = false;  // for a server to store
};

// Each weight in a split rule grows a hundredfold, so that the other backends keep their shares.
LaidOver lay_over(const Value& own_rules, std::string_view namespace_name, std::span<const Claim> claims);

// The rules that the route's owner means, whether it shows them as they were written, as we left them, or with an edit
// on top of our split. `before` is the same route, as it was stored.
Value own_rules_of(const Value& route, const Value& before = {});

// Whatever the order of their keys.
bool are_alike(const Value& one, const Value& other);

}  // namespace inforce::rollout
