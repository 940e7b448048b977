// Checks that the readers of a Rollout's and an Analysis' spec share.
#pragma once

#include <algorithm>

#include "base/document/field.h"
#include "kube/api/object.h"

namespace inforce::rollout {

inline Status refuse(const Field& field, std::string_view feature) {
  if (!field.is_set() || is_blank(*field.node()) || field.node()->is_false()) return {};
  return field.error(fmt::format("inforce does not carry out {}", feature));
}

// A field that belongs one level further in is the usual sign of lost indentation.
inline Status allow_only(const Field& field, std::initializer_list<std::string_view> keys) {
  Status known = field.allow_only(keys);
  if (known || known.error().code != ErrorCode::kUnknownField) return known;
  return fail("{}; check its spelling and its indentation", known.error().message);
}

inline Status require(const Field& field) {
  return field.is_set() ? Status{} : field.error("must be given; if it is, check the indentation of what follows it");
}

// Whether it is fit for an object's name or a host's, and so for a URL.
inline bool is_a_dns_name(std::string_view text, std::size_t longest = 253) {
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); };
  return !text.empty() && text.size() <= longest && is_plain(text.front()) && is_plain(text.back()) &&
         std::ranges::all_of(text, [&](char c) { return is_plain(c) || c == '-' || c == '.'; });
}

inline Result<std::string> read_name(const Field& field, std::size_t longest = 253) {
  std::string name = TRY(field.required_text());
  if (is_a_dns_name(name, longest)) return name;
  return field.error(fmt::format("must be an object's name, of {} characters at most", longest));
}

}  // namespace inforce::rollout
