// The parts of a finding as people read them, in printable text.
#pragma once

#include "check/finding.h"

namespace inforce {

// Such as "Pod shop/web on node-1".
std::string describe(const ObjectRef& object);
// The container or the webhook that a finding is on.
std::string part_of(const Finding& finding);
// What is pending says until when.
std::string reason_with_deadline(const Finding& finding);

std::string format_amount(const std::optional<std::int64_t>& value, Unit unit);

// For the text of an element or of a quoted attribute, in HTML or XML.
std::string markup_text(std::string_view text);

}  // namespace inforce
