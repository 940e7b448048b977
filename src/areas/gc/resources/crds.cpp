#include "areas/gc/resources/crds.h"

#include "areas/gc/resources/policy_resource.h"
#include "kube/client/crds.h"

namespace inforce::gc {
namespace {

// The server would drop a null, and the controller could then not tell a lost value from a default.
Json scalar(const char* type, const char* description) {
  return {{"type", type}, {"description", description}, {"nullable", true}};
}

Json at_least(int least, const char* type, const char* description) {
  Json schema = scalar(type, description);
  schema["minimum"] = least;
  return schema;
}

Json list_of(const char* description, const Json& item) {
  Json schema = scalar("array", description);
  schema["items"] = item;
  return schema;
}

Json texts(const char* description) { return list_of(description, {{"type", "string"}}); }

// Unknown fields are kept, for the controller to refuse by name. A mistyped `selector` that the server had dropped
// would make a rule delete more.
Json object_with(const char* description, const Json& properties, const std::vector<std::string>& required = {}) {
  Json schema{{"type", "object"}, {"description", description}, {"x-kubernetes-preserve-unknown-fields", true}};
  if (!properties.empty()) schema["properties"] = properties;
  if (!required.empty()) schema["required"] = required;
  return schema;
}

Json rule_schema(bool is_of_a_team) {
  Json annotations = scalar("object", "An object goes only if it has these annotations. \"*\" takes any value.");
  annotations["x-kubernetes-preserve-unknown-fields"] = true;
  Json fields{
      {"name", scalar("string", "Names the rule in plans and records.")},
      {"owner", scalar("string", "Whom to ask about the rule.")},
      {"resource", scalar("string", "What it deletes, such as pipelineruns.tekton.dev.")},
      {"selector", scalar("string", "Only objects with these labels, as kubectl's -l takes them.")},
      {"minAgeHours", at_least(0, "number", "An object is kept for this long after it has finished.")},
      {"failedMinAgeHours", at_least(0, "number", "The same for one that has failed. The default is minAgeHours.")},
      {"groupBy", texts("Objects with the same values for these labels form a group.")},
      {"keepPerGroup", at_least(0, "integer", "The last this many of a group are kept at any age. The default is 1.")},
      {"maxPerGroup",
       at_least(1, "integer", "Beyond the last this many of a group, an object may go before minAgeHours.")},
      {"batchLimit", at_least(1, "integer", "The most that one run deletes in one namespace. The default is 100.")},
      {"requireAnnotations", annotations}};
  if (!is_of_a_team) {
    fields["namespace"] = scalar("string", "Where it applies. Give this, namespaces or namespaceSelector.");
    fields["namespaces"] = texts("Several namespaces.");
    fields["namespaceSelector"] = scalar("string", "The namespaces with these labels.");
    fields["includeControlled"] = scalar("boolean", "Also delete objects that have a controller.");
    fields["finished"] = object_with("When an object has finished, for a kind that inforce doesn't know.",
                                     {{"condition", scalar("string", "The type of the condition that tells.")},
                                      {"field", scalar("string", "Or the field that tells, such as status.phase.")},
                                      {"succeeded", texts("Its values for success.")},
                                      {"failed", texts("Its values for failure.")},
                                      {"at", scalar("string", "The field with the finish time.")}});
  }
  return object_with("One rule.", fields, {"name", "resource", "minAgeHours"});
}

Json spec_schema(bool is_of_a_team) {
  Json fields{{"suspend", scalar("boolean", "Delete nothing, and show in status.plan what would go.")},
              {"dryRun", scalar("boolean", "Like suspend, and each run also tells its plan in an Event.")},
              {"retention", list_of("The rules.", rule_schema(is_of_a_team))}};
  if (is_of_a_team) return object_with("What this namespace keeps.", fields, {"retention"});
  fields["interval"] = scalar("string", "From one run's start to the next, such as 30m. The default is 1h.");
  fields["deletesPerSecond"] = at_least(0, "integer", "The default is 5, and 0 lifts the bound.");
  fields["tenants"] = object_with("What a RetentionPolicy may ask for. Without this, none is carried out.",
                                  {{"resources", texts("The resources that it may name.")},
                                   {"minAgeHours", at_least(0, "number", "Nothing younger is deleted by its rules.")},
                                   {"maxAgeHours", at_least(0, "number", "The longest age that it may give.")}});
  return object_with("The default rules, and the bounds for the teams' own.", fields);
}

Json status_schema() {
  const Json condition =
      object_with("Ready is true once its last run has succeeded.",
                  {{"type", scalar("string", "Ready.")},
                   {"status", scalar("string", "True or False.")},
                   {"reason", scalar("string", "Succeeded, Failed, Invalid, Blocked, Suspended or DryRun.")},
                   {"message", scalar("string", "What it did, or why it did not.")}});
  return object_with("What the controller has made of it.",
                     {{"version", scalar("integer", "Of this status's format.")},
                      {"observedGeneration", scalar("integer", "The generation that the conditions are about.")},
                      {"conditions", list_of("How it stands.", condition)},
                      {"nextRun", scalar("string", "When the next run is due.")},
                      {"runningAt", scalar("string", "When a run that takes long was last under way.")},
                      {"lastRun", object_with("The record of the last run that could delete.", {})},
                      {"plan", object_with("What would go, while it is suspended or in a dry run.", {})}});
}

Json column(const char* name, const char* type, const char* path) {
  return {{"name", name}, {"type", type}, {"jsonPath", path}};
}

}  // namespace

Json crd_of(const Resource& resource) {
  const bool is_of_a_team = resource.kind == kRetentionPolicies.kind;
  const Json schema{{"type", "object"},
                    {"description", "For how long inforce keeps finished runs."},
                    {"required", Json::array({"spec"})},
                    {"properties", {{"spec", spec_schema(is_of_a_team)}, {"status", status_schema()}}}};
  const Json version{
      {"name", resource.version},
      {"served", true},
      {"storage", true},
      {"subresources", {{"status", Json::object()}}},
      {"additionalPrinterColumns", Json::array({column("Ready", "string", ".status.conditions[0].status"),
                                                column("Reason", "string", ".status.conditions[0].reason"),
                                                column("Last run", "date", ".status.lastRun.finishedAt"),
                                                column("Message", "string", ".status.conditions[0].message")})},
      {"schema", {{"openAPIV3Schema", schema}}}};
  return {{"apiVersion", resources::kCustomResourceDefinitions.api_version()},
          {"kind", resources::kCustomResourceDefinitions.kind},
          {"metadata", {{"name", resource.full_name()}, {"annotations", {{kCrdVersion, "1"}}}}},
          {"spec",
           {{"group", resource.group},
            {"scope", is_of_a_team ? "Namespaced" : "Cluster"},
            {"names", {{"kind", resource.kind}, {"plural", resource.name}}},
            {"versions", Json::array({version})}}}};
}

}  // namespace inforce::gc
