#include "areas/gc/resources/policy_resource.h"

#include "areas/gc/policy/canonical.h"
#include "areas/gc/policy/fields.h"

namespace inforce::gc {
namespace {

constexpr std::size_t kMostDefaultRules = 100;

Result<Tenants> read_tenants(const Field& field) {
  TRY(allow_only(field, {"resources", "minAgeHours", "maxAgeHours"}));
  Tenants tenants{TRY(read_words(field["resources"], ".-"))};
  if (field["minAgeHours"].is_set()) tenants.min_age = TRY(read_hours(field["minAgeHours"]));
  if (field["maxAgeHours"].is_set()) tenants.max_age = TRY(read_hours(field["maxAgeHours"]));
  if (tenants.max_age && *tenants.max_age < tenants.min_age) return field["maxAgeHours"].error("is below minAgeHours");
  return tenants;
}

Result<std::chrono::seconds> read_interval(const Field& field) {
  if (!field.is_set()) return kUsualInterval;
  const Duration interval = TRY(in_context(field.where(), parse_duration(TRY(field.required_text()))));
  if (interval < std::chrono::seconds(1) || interval > std::chrono::days(366))
    return field.error("must be from 1s to 8784h");
  return std::chrono::floor<std::chrono::seconds>(interval);
}

Result<PolicySpec> read_policy_spec(const Field& field, bool is_of_a_team) {
  TRY(is_of_a_team ? allow_only(field, {"suspend", "dryRun", "retention"})
                   : allow_only(field, {"suspend", "dryRun", "retention", "interval", "deletesPerSecond", "tenants"}));
  PolicySpec spec{TRY(field["suspend"].boolean()), TRY(field["dryRun"].boolean()),
                  TRY(read_rules(field["retention"], is_of_a_team ? Author::kTeam : Author::kOperator))};
  spec.interval = TRY(read_interval(field["interval"]));
  spec.deletes_per_second = TRY(read_count(field["deletesPerSecond"], spec.deletes_per_second, 0));
  spec.tenants = TRY(read_tenants(field["tenants"]));
  if (spec.rules.empty() && spec.tenants.resources.empty())
    return field["retention"].error(is_of_a_team ? "needs a rule" : "needs a rule, unless tenants.resources is given");
  if (spec.rules.size() > kMostDefaultRules)
    return field["retention"].error(fmt::format("has more than {} rules", kMostDefaultRules));
  return spec;
}

}  // namespace

PolicyResource PolicyResource::read_stored(const Resource& resource, const Value& object) {
  PolicyResource policy{resource.kind == kRetentionPolicies.kind, ObjectMeta::of(object)};
  policy.edited = last_edit_of(object).value_or(policy.meta.created);
  policy.status = ResourceStatus::read(object["status"]);
  auto spec = read_policy_spec(Field("", object)["spec"], policy.is_of_a_team);
  if (!policy.meta.trouble.empty()) spec = fail("it can't be read: {}", policy.meta.trouble);
  if (spec) {
    policy.spec = std::move(*spec);
  } else {
    policy.fault = spec.error().message;
  }
  return policy;
}

Result<PolicyResource> PolicyResource::read_declared(const std::string& file, const Resource& resource,
                                                     const Value& object) {
  const Field root(file, object);
  if (TRY(root["apiVersion"].text()) != resource.api_version())
    return root["apiVersion"].error("must be " + resource.api_version());
  TRY(root.allow_only({"apiVersion", "kind", "metadata", "spec", "status"}));
  PolicyResource policy{resource.kind == kRetentionPolicies.kind};
  policy.meta.name = TRY(read_word(root["metadata"]["name"], ".-"));
  if (const Field place = root["metadata"]["namespace"]; policy.is_of_a_team && place.is_set())
    policy.meta.namespace_name = TRY(read_word(place, "-"));
  policy.spec = TRY(read_policy_spec(root["spec"], policy.is_of_a_team));
  return policy;
}

Mask PolicyResource::mask_of(const Resource& resource) {
  const bool is_of_a_team = resource.kind == kRetentionPolicies.kind;
  Mask mask = Mask::of_identity();
  mask.keep({"metadata"}, {"generation", "creationTimestamp"});
  mask.keep({"metadata", "managedFields"}, {"time", "subresource"});
  mask.keep({"spec"}).room = is_of_a_team ? Room::kSmall : Room::kLarge;
  mask.keep({"status"}).room = is_of_a_team ? Room::kLarge : Room::kWhole;
  return mask;
}

std::string PolicyResource::id() const { return is_of_a_team ? meta.namespace_name + "/" + meta.name : meta.name; }

Json PolicyResource::canonical_spec() const {
  Json json{{"retention", Json::array()}};
  for (const RetentionRule& rule : spec.rules) json["retention"].push_back(canonical(rule));
  if (is_of_a_team) return json;
  json["interval"] = fmt::format("{}s", spec.interval.count());
  json["deletesPerSecond"] = spec.deletes_per_second;
  json["tenants"] = {{"resources", spec.tenants.resources}, {"minAgeHours", in_hours(spec.tenants.min_age)}};
  if (spec.tenants.max_age) json["tenants"]["maxAgeHours"] = in_hours(*spec.tenants.max_age);
  return json;
}

Fingerprint PolicyResource::fingerprint() const { return fingerprint_of(pretty(canonical_spec())); }

}  // namespace inforce::gc
