#include "check/areas.h"

#include <fmt/format.h>

#include <algorithm>

#include "admission/checks.h"
#include "base/text.h"
#include "limits/area.h"
#include "limits/checks.h"
#include "rollout/checks.h"

namespace inforce {
namespace {

struct Area {
  std::string_view name;
  std::span<const CheckDescription> (*checks)();
  bool needs_a_cluster;
  Status (*run)(const CheckInputs&, const Surroundings&, Report&);
};

constexpr std::array kAreas{
    Area{"limits", &limits::checks, false,
         [](const CheckInputs& inputs, const Surroundings& surroundings, Report& report) {
           return limits::check(inputs.limits, surroundings, report);
         }},
    Area{"admission", &admission::checks, true,
         [](const CheckInputs& inputs, const Surroundings& surroundings, Report& report) {
           return admission::check(inputs.admission, surroundings, report);
         }},
    Area{"rollout", &rollout::checks, true,
         [](const CheckInputs& inputs, const Surroundings& surroundings, Report& report) {
           return rollout::check(inputs.rollout, surroundings, report);
         }},
    Area{"gc", &gc::checks, false,
         [](const CheckInputs& inputs, const Surroundings& /*surroundings*/, Report& report) {
           return gc::check(inputs.gc, report);
         }},
};

}  // namespace

std::vector<CheckDescription> all_checks() {
  std::vector<CheckDescription> checks;
  for (const Area& area : kAreas) std::ranges::copy(area.checks(), std::back_inserter(checks));
  return checks;
}

Status run_areas(const std::vector<std::string>& names, const CheckInputs& inputs, const Surroundings& surroundings,
                 Report& report) {
  std::vector<std::string_view> known;
  std::ranges::transform(kAreas, std::back_inserter(known), &Area::name);
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end())
      return fail("no area is named {}; the areas are: {}", quote(name), fmt::join(known, ", "));
  }
  const bool audits = !inputs.admission.audit.resources.empty();
  for (const Area& area : kAreas) {
    const bool is_named = is_among(area.name, names) || (audits && area.name == "admission");
    if (area.name == "gc" ? !is_named && inputs.gc.policy.empty() : !names.empty() && !is_named) continue;
    if (!area.needs_a_cluster || !inputs.limits.is_offline()) {
      TRY(area.run(inputs, surroundings, report));
    } else if (is_named) {
      return fail("{} is judged from a cluster, so it can't go with -f or --capture", area.name);
    }
  }
  return {};
}

}  // namespace inforce
