// What the tests in and below this folder share.
#pragma once

#include "areas/limits/checks.h"
#include "base/text.h"
#include "check/formats/formats.h"
#include "check/report.h"
#include "support.h"

namespace inforce {

inline Conclusion conclusion_of(Verdict verdict) {
  const std::array all{Conclusion::drift(), Conclusion::unknown(), Conclusion::pending({Time(), {}, Time()}),
                       Conclusion::warning(), Conclusion::in_force(Basis::kMeasured, "cpu.max")};
  return all.at(static_cast<std::size_t>(verdict));
}

inline Finding finding(Verdict verdict, const std::string& name = "web") {
  return {.check = limits::kCpuLimit,
          .conclusion = conclusion_of(verdict),
          .object = {"Pod", "shop", name, "", "node-1", "", "", std::make_shared<Labels>(Labels{{"app", "web"}})},
          .reason = "because"};
}

}  // namespace inforce
