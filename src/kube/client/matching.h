// Which requests a webhook or a policy is asked about, by the API server's logic. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/api/object.h"
#include "kube/api/selector.h"
#include "kube/client/discovery.h"

namespace inforce {

struct ResourceRule {
  std::vector<std::string> groups;
  std::vector<std::string> versions;
  std::vector<std::string> resources;
  std::vector<std::string> operations;
  std::string scope;
  bool names_objects = false;
};

struct Match {
  std::vector<ResourceRule> rules;
  std::vector<ResourceRule> excluded;
  Selector namespaces;
  Selector objects;
  bool is_exact = false;         // else a rule on one version of a resource covers the others
  std::size_t conditions = 0;    // in CEL, which only the server can evaluate
  bool is_switched_off = false;  // one of those is plainly `false`
};

struct ServiceName {
  std::string namespace_name;
  std::string name;

  [[nodiscard]] std::string text() const { return namespace_name + "/" + name; }
  auto operator<=>(const ServiceName&) const = default;
};

struct Webhook {
  std::string name;
  Match match;
  std::optional<ServiceName> service;
  std::string port;       // of the Service
  std::string address;    // its URL, or its Service, port and path
  std::string ca_bundle;  // in base64
  bool fails_open = false;
};

// `holder` is a policy's matchConstraints or a binding's matchResources.
Match read_match(const Value& holder, std::string_view rules_field, const Value& conditions);
// An entry of a configuration's `webhooks`.
Webhook read_webhook(const Value& entry);

// Of a request.
struct Attributes {
  ApiResource resource;  // perhaps a subresource
  std::string operation = "CREATE";
  // Where labels are not known, any selector may match.
  std::optional<Labels> namespace_labels;
  std::optional<Labels> object_labels;
};

// "*", or the name itself.
bool covers(const std::vector<std::string>& patterns, std::string_view name);
// One entry of a rule's resources, such as pods/*, against a name such as pods/resize.
bool covers_resource(std::string_view pattern, std::string_view name);
bool covers_scope(const ResourceRule& rule, const ApiResource& resource);

// Leaves selectors and conditions aside.
bool rules_cover(const Match& match, const ApiResource& resource, std::string_view operation);

// What keeps the write from the rule, such as "its objectSelector a=b", or "" if nothing is known to.
std::string what_excludes(const Match& match, const Attributes& write);
inline bool may_match(const Match& match, const Attributes& write) { return what_excludes(match, write).empty(); }

}  // namespace inforce
