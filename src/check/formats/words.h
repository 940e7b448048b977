// The parts of a finding as people read them, in printable text.
#pragma once

#include "check/report.h"

namespace inforce {

// Such as "Pod shop/web on node-1".
std::string describe(const ObjectRef& object);
// The container or the webhook that a finding is on.
std::string part_of(const Finding& finding);
// What is pending says until when, and what has changed says what it was.
std::string reason_with_deadline(const Finding& finding);

std::string format_amount(const std::optional<std::int64_t>& value, Unit unit);
// Such as "unlimited declared, 500m actual".
std::string amounts_in_words(const Amounts& amounts);

// Its context, or else its server.
std::string short_name_of(const Origin& origin);
// Such as "cluster prod (https://a:443), at 2026-12-26T10:00:00Z, by inforce 0.1.0".
std::string describe_origin(const Origin& origin);
// Such as "5 drift, 3 in force, 1 ignored".
std::string counts_in_words(const Counts& counts);
std::string counts_in_words(std::span<const Report> reports);

// For the text of an element or of a quoted attribute, in HTML or XML.
std::string markup_text(std::string_view text);

}  // namespace inforce
