// -n, -A and -l, as kubectl has them.
#pragma once

#include <string>

#include "check/area.h"

namespace inforce::cli {

struct ScopeFlags {
  std::string namespace_name;
  bool all_namespaces = false;
  std::string selector;

  void declare(Flags& flags, std::string_view objects) {
    flags.heading(fmt::format("Which {} (by default, those of the context's namespace)", objects));
    flags.text("-n,--namespace", "NAME", namespace_name, "Those of this namespace");
    flags.toggle("-A,--all-namespaces", all_namespaces, "Those of all namespaces");
    flags.text("-l,--selector", "LABELS", selector, "Those with these labels, such as app=web");
  }

  [[nodiscard]] Result<Scope> resolve() const {
    return Scope{namespace_name, all_namespaces, TRY(Selector::parse(selector))};
  }
};

}  // namespace inforce::cli
