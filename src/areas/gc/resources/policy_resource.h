// A ClusterRetentionPolicy or a RetentionPolicy, as it is stored or as a file declares it. No I/O.
#pragma once

#include "areas/gc/policy/policy.h"
#include "areas/gc/resources/resource_status.h"
#include "kube/api/mask.h"
#include "kube/api/object_meta.h"
#include "kube/api/resource.h"

namespace inforce::gc {

inline constexpr Resource kClusterRetentionPolicies{"inforce.dev", "v1alpha1", "clusterretentionpolicies",
                                                    "ClusterRetentionPolicy", Resource::Scope::kCluster};
inline constexpr Resource kRetentionPolicies{"inforce.dev", "v1alpha1", "retentionpolicies", "RetentionPolicy",
                                             Resource::Scope::kNamespaced};

inline constexpr std::chrono::hours kUsualInterval{1};

// What teams may ask for.
struct Tenants {
  std::vector<std::string> resources;
  std::chrono::seconds min_age{};
  std::optional<std::chrono::seconds> max_age;
};

struct PolicySpec {
  bool is_suspended = false;
  bool is_dry_run = false;
  std::vector<RetentionRule> rules;
  // These three are the cluster's alone.
  std::chrono::seconds interval = kUsualInterval;
  std::size_t deletes_per_second = Policy().deletes_per_second;
  Tenants tenants;

  [[nodiscard]] bool is_paused() const { return is_suspended || is_dry_run; }
};

struct PolicyResource {
  bool is_of_a_team = false;
  ObjectMeta meta;
  Time edited;
  PolicySpec spec;
  std::string fault;   // why it can't be carried out
  std::string remark;  // a likely slip, which stops nothing
  ResourceStatus status;

  // A spec that can't be read becomes its fault.
  static PolicyResource read_stored(const Resource& resource, const Value& object);
  static Result<PolicyResource> read_declared(const std::string& file, const Resource& resource, const Value& object);
  static Mask mask_of(const Resource& resource);

  [[nodiscard]] const Resource& resource() const {
    return is_of_a_team ? kRetentionPolicies : kClusterRetentionPolicies;
  }
  // NAME, or NAMESPACE/NAME
  [[nodiscard]] std::string id() const;
  // With its kind.
  [[nodiscard]] std::string title() const { return fmt::format("{} {}", resource().kind, id()); }
  // With every default spelt out. It leaves out `suspend` and `dryRun`, so that a plan and the run that follows it
  // have one fingerprint.
  [[nodiscard]] Json canonical_spec() const;
  [[nodiscard]] Fingerprint fingerprint() const;
};

}  // namespace inforce::gc
