// The rules that the API server's own plugins enforce: Pod Security labels, quotas and limit ranges. No I/O.
#pragma once

#include <string>

#include "areas/admission/dry_run/refusal.h"
#include "areas/admission/rules/rules.h"

namespace inforce::admission {

inline constexpr std::string_view kPodSecurityPrefix = "pod-security.kubernetes.io/";

// `name` is such as enforce, or warn-version.
const Value& pod_security_label(const Value& namespace_object, std::string_view name);
inline bool declares_pod_security(const Value& namespace_object) {
  return pod_security_label(namespace_object, "enforce").is_set();
}

// As far as its managedFields tell.
std::optional<Time> last_change_of_pod_security(const Value& namespace_object);

// Admission goes by a quota's status.hard, which its controller copies from the spec.
bool has_status_of_its_spec(const Rule& quota);

// Whether the refusal of a write in that namespace is the doing of this very version of a built-in rule.
bool is_made_by(const Refusal& refusal, const std::string& namespace_name, const Rule& rule);

}  // namespace inforce::admission
