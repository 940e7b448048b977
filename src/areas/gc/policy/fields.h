// Reads the fields that a policy file and the retention resources have in common.
#pragma once

#include "areas/gc/policy/policy.h"
#include "base/document/field.h"

namespace inforce::gc {

// A key with nothing after it is a value that was lost, and never means the default.
Status allow_only(const Field& map, std::initializer_list<std::string_view> keys);
Result<std::size_t> read_count(const Field& field, std::size_t when_unset, std::int64_t least);
Result<std::chrono::seconds> read_hours(const Field& field);
// `more` is what it may hold beside letters and digits.
Result<std::string> read_word(const Field& field, std::string_view more);
Result<std::vector<std::string>> read_words(const Field& list, std::string_view more);

// A team's rules name no namespace.
enum class Author { kOperator, kTeam };
Result<std::vector<RetentionRule>> read_rules(const Field& list, Author author);

}  // namespace inforce::gc
