#include "check/areas.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "admission/checks.h"
#include "base/text.h"
#include "client/objects.h"
#include "limits/area.h"
#include "limits/checks.h"
#include "rollout/checks.h"

namespace inforce {
namespace {

constexpr CheckDescription kAreaRan{
    "check/area", Basis::kMeasured, "Each area could be checked.", "Anything about an area that was not asked for.",
    "Unknown: a server refused, failed or could not be reached, so this area says nothing, or not all. The other areas "
    "went on. If none could, that is an error, and there is no report."};

// A rule that is passed by, processes that are killed, and users on the wrong version come before the rest.
constexpr std::array kMostUrgent{kAreaRan.id,         admission::kBypassed,  limits::kMemoryLimit,
                                 limits::kMemorySwap, rollout::kCanaryCount, rollout::kReplicaTotal,
                                 limits::kCpuLimit};

struct Area {
  enum class Reads { kCluster, kClusterOrFiles, kHosts };
  std::string_view name;
  std::span<const CheckDescription> (*checks)();
  Reads reads;
  bool (*is_asked_for)(const CheckInputs&);  // by its own flags, as if it were named
  Status (*run)(const CheckInputs&, const Surroundings&, Report&);
};

constexpr bool never(const CheckInputs& /*inputs*/) { return false; }

constexpr std::array kAreas{
    Area{"limits", &limits::checks, Area::Reads::kClusterOrFiles, &never,
         [](const CheckInputs& inputs, const Surroundings& surroundings, Report& report) {
           return limits::check(inputs.limits, surroundings, report);
         }},
    Area{"admission", &admission::checks, Area::Reads::kCluster,
         [](const CheckInputs& inputs) { return !inputs.admission.audit.resources.empty(); },
         [](const CheckInputs& inputs, const Surroundings& surroundings, Report& report) {
           Status checked = admission::check(inputs.admission, surroundings, report);
           if (SharedPodList* pods = inputs.admission.audit.shared_pods) pods->end(false);
           return checked;
         }},
    Area{"rollout", &rollout::checks, Area::Reads::kCluster, &never,
         [](const CheckInputs& inputs, const Surroundings& surroundings, Report& report) {
           return rollout::check(inputs.rollout, surroundings, report);
         }},
    Area{"gc", &gc::checks, Area::Reads::kHosts, [](const CheckInputs& inputs) { return !inputs.gc.policy.empty(); },
         [](const CheckInputs& inputs, const Surroundings& /*surroundings*/, Report& report) {
           return gc::check(inputs.gc, report);
         }},
};

struct Part {
  const Area* area;
  Report report;
  Status outcome;
};

Status check_names(const std::vector<std::string>& names) {
  std::vector<std::string_view> known;
  std::ranges::transform(kAreas, std::back_inserter(known), &Area::name);
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end())
      return fail("no area is named {}; the areas are: {}", quote(name), fmt::join(known, ", "));
  }
  return {};
}

Result<std::vector<Part>> choose(const std::vector<std::string>& names, const CheckInputs& inputs,
                                 const Report& report) {
  std::vector<Part> parts;
  for (const Area& area : kAreas) {
    const bool is_named = is_among(area.name, names) || area.is_asked_for(inputs);
    const bool can_run = area.reads != Area::Reads::kCluster || !inputs.limits.is_offline();
    if (is_named && !can_run)
      return fail("{} is judged from a cluster, so it can't go with -f or --capture", area.name);
    if (is_named || (names.empty() && can_run && area.reads != Area::Reads::kHosts))
      parts.push_back({&area, report.empty_part()});
  }
  return parts;
}

Status run_at_once(std::vector<Part>& parts, CheckInputs inputs, const Surroundings& surroundings) {
  SharedPodList pods(parts[0].report.ignores().needs_labels());
  const bool audits_pods = std::ranges::any_of(inputs.admission.audit.resources, [](const std::string& name) {
    return is_among(lowercase(name), {"pods", "pod", "po"});
  });
  if (audits_pods && inputs.limits.scope.node.empty())
    inputs.limits.shared_pods = inputs.admission.audit.shared_pods = &pods;
  if (parts[0].area->reads != Area::Reads::kClusterOrFiles) inputs.admission.audit.shared_pods = nullptr;
  std::vector<std::function<void()>> on_the_loop;
  std::vector<std::future<void>> aside;
  for (Part& part : parts) {
    const auto run = [&] { part.outcome = part.area->run(inputs, surroundings, part.report); };
    // Hosts are asked through ssh, which blocks, and shares nothing with the loop.
    if (part.area->reads == Area::Reads::kHosts) {
      aside.push_back(std::async(std::launch::async, run));
    } else {
      on_the_loop.emplace_back(run);
    }
  }
  if (on_the_loop.size() > 1) {
    Client& client = *TRY(surroundings.connect());
    client.share_replies();
    client.loop().run_together(on_the_loop);
  } else if (!on_the_loop.empty()) {
    on_the_loop[0]();
  }
  for (auto& thread : aside) thread.get();
  return {};
}

// The one namespace that the areas are to look into, or "".
Result<std::string> namespace_of(const std::vector<std::string>& names, const CheckInputs& inputs,
                                 const Surroundings& surroundings) {
  const limits::Sources& sources = inputs.limits;
  const bool reads_hosts_alone = !names.empty() && std::ranges::all_of(names, [](const std::string& name) {
    return std::ranges::find(kAreas, name, &Area::name)->reads == Area::Reads::kHosts;
  });
  if (sources.all_namespaces || reads_hosts_alone) return std::string();
  if (!sources.scope.namespace_name.empty() || sources.is_offline()) return sources.scope.namespace_name;
  const bool has_no_default = !sources.scope.node.empty() || names == std::vector<std::string>{"admission"};
  // If there is no cluster, the areas say so, after any fault in their own flags.
  const auto client = has_no_default ? tl::unexpected(Error{}) : surroundings.connect();
  return client ? (*client)->default_namespace() : "";
}

// A mistyped namespace has nothing in it, and must not pass for one with nothing wrong in it.
Status confirm_namespace(const Surroundings& surroundings, Report& report) {
  const std::string& name = report.namespace_name();
  if (name.empty() || !report.namespaced().is_empty()) return {};
  const auto found = labels_of_namespace(*TRY(surroundings.connect()), name);
  if (!found && !found.error().is_from_server) return tl::unexpected<Error>(found.error());
  if (!found)
    report.skip({kAreaRan.id,
                 "nothing was found in it, and whether it exists can't be told",
                 found.error().is_forbidden() ? "get namespaces" : "",
                 {.kind = "Namespace", .name = name}});
  return {};
}

}  // namespace

std::vector<CheckDescription> all_checks() {
  std::vector<CheckDescription> checks;
  for (const Area& area : kAreas) std::ranges::copy(area.checks(), std::back_inserter(checks));
  checks.push_back(kAreaRan);
  return checks;
}

std::vector<CheckDescription> checks_by_urgency() {
  std::vector<CheckDescription> checks = all_checks();
  // A weight matters only while the CPUs are busy.
  const auto rank = [](const CheckDescription& check) {
    return std::pair(std::ranges::find(kMostUrgent, check.id), check.id == limits::kCpuRequest);
  };
  std::ranges::stable_sort(checks, {}, rank);
  return checks;
}

Status run_areas(const std::vector<std::string>& names, const CheckInputs& inputs, const Surroundings& surroundings,
                 Report& report) {
  TRY(check_names(names));
  report.set_namespace(TRY(namespace_of(names, inputs, surroundings)));
  std::vector<Part> parts = TRY(choose(names, inputs, report));
  TRY(run_at_once(parts, inputs, surroundings));
  for (const Part& part : parts) {
    if (!part.outcome && !part.outcome.error().is_from_server) return part.outcome;
  }
  if (std::ranges::none_of(parts, [](const Part& part) { return part.outcome.has_value(); })) return parts[0].outcome;
  for (Part& part : parts) {
    report.absorb(std::move(part.report));
    if (part.outcome) continue;
    const std::string& cause = part.outcome.error().message;
    report.add(
        {.check = kAreaRan.id, .object = {.kind = "Area", .name = std::string(part.area->name)}, .reason = cause});
    report.add_area({part.area->name, true, cause, true});
  }
  return inputs.limits.is_offline() ? Status{} : confirm_namespace(surroundings, report);
}

}  // namespace inforce
