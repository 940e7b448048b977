// When an object of each kind has finished. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/object.h"
#include "gc/policy.h"

namespace inforce::gc {

struct Ending {
  bool has_failed = false;
  std::optional<Time> time;  // none: it gives no usable one
};

struct KnownKind {
  std::string_view resource;                    // with its group
  std::vector<std::vector<std::string>> paths;  // that `ending_of` reads
  std::optional<Ending> (*ending_of)(const Node& object);
  std::vector<std::string> dependants;  // resources that go with it
};

// Null for any other.
const KnownKind* known_kind(std::string_view resource);

// None while it is active.
std::optional<Ending> ending_of(const Node& object, const Finish& finish);
// Whether it has the condition or the field at all.
bool shows_its_state(const Node& object, const Finish& finish);
void keep_what_it_reads(const Finish& finish, Mask& mask);

}  // namespace inforce::gc
