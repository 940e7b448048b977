// Stores what a user's files declare.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "areas/admission/barrier/release/selection.h"

namespace inforce::admission {

// Stores namespaces and CRDs first, and the rules last. Each object is tried as a dry run as soon as it can be: before
// anything is stored, or else right after those, which is when `before_the_rest` runs too.
// A rule's webhooks or spec replace the stored ones, since a selector that was left behind would exempt what the file
// does not. Only additions are kept.
Status apply(Client& client, const std::vector<Manifest>& manifests, const std::string& namespace_flag,
             const Tell& tell, const std::function<Status()>& before_the_rest);

// For once the rules are in force: a witness may have been left among the files.
void warn_of_denied_objects(Client& client, const std::vector<Manifest>& manifests, const std::string& namespace_flag,
                            const Tell& tell);

// Whether one of the manifests is the CRD of its kind.
bool is_defined_in(const std::vector<Manifest>& manifests, const Manifest& manifest);
// Until the cluster serves its kind, or the loop is interrupted.
void wait_until_served(Client& client, const Manifest& manifest, const Tell& tell);

}  // namespace inforce::admission
