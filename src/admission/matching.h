// Which requests a rule is asked about, by the API server's logic. No I/O.
#pragma once

#include <optional>
#include <string>

#include "admission/rules.h"
#include "client/discovery.h"

namespace inforce::admission {

struct Write {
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

// Whether the server never asks a rule of this kind about that resource.
bool is_exempt(const ApiResource& resource, RuleKind kind);

// Leaves selectors and conditions aside.
bool rules_cover(const Match& match, const ApiResource& resource, std::string_view operation);

// What keeps the write from the rule, such as "its objectSelector a=b", or "" if nothing is known to.
std::string what_excludes(const Match& match, const Write& write);
inline bool may_match(const Match& match, const Write& write) { return what_excludes(match, write).empty(); }

}  // namespace inforce::admission
