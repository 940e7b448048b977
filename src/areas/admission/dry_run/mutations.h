// What admission did to an object, from the reply to its dry run. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/document/document.h"
#include "kube/api/selector.h"

namespace inforce::admission {

struct Mutation {
  using Step = std::optional<std::string>;  // a key, or else any element of a list

  std::vector<Step> path;
  std::optional<std::string> value;  // as JSON, where the path alone doesn't tell the change
  bool is_removal = false;
  bool may_be_built_in = false;  // the server itself is known to make such changes

  // Such as metadata.labels.team, or spec.containers[].name="proxy".
  [[nodiscard]] std::string text() const;
  // In CEL: whether `object` shows this change.
  [[nodiscard]] std::string as_condition() const;
  // The same, for a change of a label.
  [[nodiscard]] std::optional<Selector::Requirement> as_requirement() const;
};

// Whether the server itself is known to make a change that has this text.
bool is_like_a_built_in(const std::string& text);

// Leaves out defaults, and what the server merely spells differently. An element that was added to a list is one
// change. Those that may be built in come last.
std::vector<Mutation> changes_in(const Value& reply, const Value& sent);

}  // namespace inforce::admission
