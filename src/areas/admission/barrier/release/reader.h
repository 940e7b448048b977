// Reads the selected rules as they are stored now, and holds them against the files.
#pragma once

#include <string>

#include "areas/admission/barrier/release/rule_version.h"
#include "areas/admission/barrier/release/selection.h"

namespace inforce::admission {

// Where a binding takes its parameters from each request's namespace, `parameters_namespace` is the one that counts, or
// empty for all. A rule that doesn't exist is no error.
ApiResult<Release> read_release(Client& client, const RuleApi& api, const Selection& selection,
                                const std::string& parameters_namespace);

}  // namespace inforce::admission
