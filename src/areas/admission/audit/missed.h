// What a dry run changes in a stored object, and which mutating rules have therefore missed. No I/O.
#pragma once

#include <string>
#include <vector>

#include "base/document/document.h"

namespace inforce::admission {

struct Missed {
  std::string field;  // such as spec.containers["proxy"]; it holds names and keys, and never a value
  std::string value;  // the new one, where there was an old one

  bool operator==(const Missed&) const = default;
};

// `sent` and `reply` have been through make_as_new, and `managed_fields` are the stored object's. It leaves out what
// the server itself sets, and all that admission has put there before: that met the rule, if perhaps an older version.
std::vector<Missed> missed_mutations(const Value& sent, const Value& reply, const Value& managed_fields);

}  // namespace inforce::admission
