#include "check/areas.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "limits/area.h"
#include "limits/checks.h"

namespace inforce {
namespace {

struct Area {
  std::string_view name;
  std::span<const CheckDescription> (*checks)();
  Status (*run)(const CheckInputs&, const limits::Surroundings&, Report&);
};

constexpr std::array kAreas{
    Area{"limits", &limits::checks,
         [](const CheckInputs& inputs, const limits::Surroundings& surroundings, Report& report) {
           return limits::check(inputs.limits, surroundings, report);
         }},
};

}  // namespace

std::vector<CheckDescription> all_checks() {
  std::vector<CheckDescription> checks;
  for (const Area& area : kAreas) std::ranges::copy(area.checks(), std::back_inserter(checks));
  return checks;
}

Status run_areas(const std::vector<std::string>& names, const CheckInputs& inputs,
                 const limits::Surroundings& surroundings, Report& report) {
  std::vector<std::string_view> known;
  std::ranges::transform(kAreas, std::back_inserter(known), &Area::name);
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end())
      return fail("no area is named {}; the areas are: {}", quote(name), fmt::join(known, ", "));
  }
  for (const Area& area : kAreas) {
    if (names.empty() || std::ranges::find(names, area.name) != names.end())
      TRY(area.run(inputs, surroundings, report));
  }
  report.sort();
  return {};
}

}  // namespace inforce
