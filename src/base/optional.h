#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>

namespace inforce {

// The lesser of those that have a value. To std::min, an empty one is the least.
template <typename T>
std::optional<T> lesser(std::optional<T> one, std::type_identity_t<std::optional<T>> other) {
  if (one && other) return std::min(*one, *other);
  return one ? one : other;
}

}  // namespace inforce
