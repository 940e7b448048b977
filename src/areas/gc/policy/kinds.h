// When an object of each kind has finished. No I/O.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "areas/gc/policy/policy.h"
#include "kube/api/mask.h"
#include "kube/api/object.h"

namespace inforce::gc {

struct Ending {
  bool has_failed = false;
  std::optional<Time> time;  // none: it gives no usable one
};

inline constexpr const char* kArchivingLabel = "workflows.argoproj.io/workflow-archiving-status";

// Where owners and dependants are looked for, besides the rules' own resources.
inline constexpr std::array kRelatedResources{"pipelineruns.tekton.dev",
                                              "taskruns.tekton.dev",
                                              "customruns.tekton.dev",
                                              "workflows.argoproj.io",
                                              "jobs.batch",
                                              "pods",
                                              "configmaps",
                                              "persistentvolumeclaims",
                                              "secrets"};

struct KnownKind {
  std::string_view resource;  // with its group
  void (*keep_what_it_reads)(Mask& mask);
  std::optional<Ending> (*ending_of)(const Value& object);
  bool owns_secrets = false;  // as a rule. The right to list them is asked for only then
};

// Null for any other.
const KnownKind* known_kind(std::string_view resource);

// By the rule's `finished`, if there is a rule and it has that, and else by the known kind. None while it is active.
std::optional<Ending> ending_of(std::string_view resource, const RetentionRule* rule, const Value& object);
void keep_what_tells_the_end(std::string_view resource, const RetentionRule* rule, Mask& mask);
// Whether it has the condition or the field at all.
bool shows_its_state(const Value& object, const Finish& finish);

}  // namespace inforce::gc
