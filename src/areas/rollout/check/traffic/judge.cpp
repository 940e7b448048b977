// Holds a routed release's Services, endpoints and routes against its step.
#include "areas/rollout/check/remarks.h"
#include "areas/rollout/check/traffic/routes.h"
#include "areas/rollout/checks.h"

namespace inforce::rollout {
namespace {

// For a controller to prove a split again, as after a restart, beside the grace period.
constexpr std::chrono::seconds kPatienceInAPause{60};

class TrafficJudge {
 public:
  TrafficJudge(const Remarks& remarks, const DeclaredTraffic& declared, const NamespacesTraffic& objects,
               std::chrono::seconds deadline)
      : remarks_(remarks),
        all_(remarks.cluster.traffic),
        declared_(declared),
        objects_(objects),
        namespace_(remarks.object.namespace_name),
        wait_{declared.since, deadline, remarks.cluster.time} {}

  void run() {
    const Evidence evidence{Basis::kConfigured, "its routes, Services and EndpointSlices"};
    const auto& reported = declared_.reported;
    const std::string waits_for = reported && !reported->is_in_force ? reported->waits_for : "";
    // A controller's answer to a Service's fault is a weight that is not the step's.
    std::string fault = fault_of_services();
    if (fault.empty()) fault = fault_of_routes();
    if (!declared_.other_router.empty())
      remarks_.skip(kTraffic, fmt::format("the weights of {} can't be read", declared_.other_router));
    if (declared_.is_split && !all_.has_every_route)
      remarks_.skip(kTraffic, "whether another namespace's route shadows it can't be told",
                    "list httproutes and ingresses in all namespaces");
    if (!fault.empty()) {
      remarks_.add(kTraffic, declared_.is_moving ? Conclusion::pending(wait_, evidence) : Conclusion::drift(evidence),
                   waits_for.empty() || !declared_.is_moving ? fault : waits_for);
    } else if (reported && !reported->is_in_force) {
      if (!declared_.is_moving) wait_.patience = std::min(wait_.patience, kPatienceInAPause);
      remarks_.add(kTraffic, Conclusion::pending(wait_, {Basis::kReported, "the Rollout's status"}),
                   "its traffic is not yet proved" + (waits_for.empty() ? "" : ": " + waits_for));
    } else if (!declared_.misfit.empty()) {
      remarks_.add(kTraffic, Conclusion::drift({Basis::kReported, "the Rollout's analysis"}), declared_.misfit);
    } else if (!unseen_.empty()) {
      remarks_.add(kTraffic, declared_.is_moving ? Conclusion::pending(wait_, evidence) : Conclusion::unknown(evidence),
                   unseen_);
    } else if (is_whole_ && declared_.other_router.empty()) {
      remarks_.add(kTraffic, Conclusion::in_force(evidence), in_words());
    }
  }

 private:
  [[nodiscard]] std::string in_words() const {
    if (!declared_.is_split) return "no split is declared, and the routes lead to the Service alone";
    return fmt::format(
        "the routes give the canaries {:.3g}%{}, and each Service has its own version{}", declared_.percent,
        declared_.has_matches ? " and the step's matches" : "",
        declared_.proof ? fmt::format("; the controller's proof is at {}", quote(name_of(*declared_.proof))) : "");
  }

  [[nodiscard]] const Value* service(const std::string& name) const {
    return find_named(objects_.services, namespace_, name);
  }

  [[nodiscard]] bool is_of(const Labels& labels, const std::string& hash) const {
    return std::ranges::count(labels, std::pair(declared_.hash_label, hash)) > 0;
  }

  [[nodiscard]] std::set<std::string> aliases() const {
    std::set<std::string> names;
    for (const Value& other : objects_.services) {
      const Labels selector = to_labels(other["spec"]["selector"]);
      const auto is_selected = [&](const auto& pod) {
        return is_of(pod.second, declared_.stable_hash) && std::ranges::all_of(selector, [&](const auto& label) {
                 return std::ranges::count(pod.second, label) > 0;
               });
      };
      if (!selector.empty() && std::ranges::any_of(objects_.pods, is_selected)) names.insert(name_of(other));
    }
    return names;
  }

  std::string fault_of_route(const Resource& resource, const ApiResult<std::vector<Value>>& all,
                             const std::string& name) {
    if (!all && all.error().is_forbidden()) {
      is_whole_ = false;
      remarks_.skip(kTraffic, "its routes can't be read", fmt::format("list {}", resource.name));
      return "";
    }
    if (!all && !all.error().is_not_found()) {
      unseen_ = all.error().message;
      return "";
    }
    const Value* route = all ? find_named(*all, namespace_, name) : nullptr;
    if (route == nullptr)
      return all ? "does not exist" : "does not exist, as the cluster does not serve its kind in version v1";
    if (!trouble_with(*route).empty()) {
      unseen_ = fmt::format("{} {} can't be read: {}", resource.kind, name, trouble_with(*route));
      return "";
    }
    if (resource.kind == resources::kIngresses.kind) return fault_of_ingress(*route, declared_, *all, aliases());
    if (std::string fault = fault_of_http_route(*route, declared_, *all, aliases());
        !fault.empty() || !declared_.is_split)
      return fault;
    if (const std::string why = why_not_accepted(*route, false); !why.empty()) {
      unseen_ = fmt::format("whether HTTPRoute {} is accepted can't be told: {}", name, why);
      return "";
    }
    const std::string why = why_not_accepted(*route, declared_.percent > 0 || declared_.has_matches);
    return why.empty() ? "" : "is not accepted: " + why;
  }

  std::string fault_of_routes() {
    for (const auto& [resource, names, all] :
         {std::tuple(resources::kHttpRoutes, &declared_.http_routes, &all_.http_routes),
          {resources::kIngresses, &declared_.ingresses, &all_.ingresses}}) {
      for (const std::string& name : *names) {
        if (const std::string fault = fault_of_route(resource, *all, name); !fault.empty())
          return fmt::format("{} {} {}", resource.kind, name, fault);
      }
    }
    return "";
  }

  [[nodiscard]] std::string fault_of_side(const std::string& name, const std::string& hash, std::string_view version,
                                          bool has_requests) const {
    const Value* object = service(name);
    if (object == nullptr) return fmt::format("Service {} does not exist", name);
    const std::string& pin = (*object)["spec"]["selector"][declared_.hash_label].text;
    if (pin != hash)
      return fmt::format("Service {} selects {}, and not the {} version {} alone", name,
                         pin.empty() ? "every version" : quote(pin), version, hash);
    bool has_an_endpoint = false;
    for (const Slice& slice : objects_.slices) {
      for (const auto& [pod, uid] : slice.service == name ? slice.ready : std::vector<Slice::Endpoint>()) {
        has_an_endpoint = true;
        const auto known = objects_.pods.find(uid);
        if (known == objects_.pods.end() || !is_of(known->second, hash))
          return fmt::format("Service {} has the endpoint {}, which is no pod of the {} version", name, quote(pod),
                             version);
      }
    }
    return has_requests && !has_an_endpoint ? fmt::format("Service {} has requests, and no ready endpoint", name) : "";
  }

  [[nodiscard]] std::string fault_of_services() const {
    if (declared_.canary_service.empty()) return "";
    const Value* stable = service(declared_.stable_service);
    if (stable == nullptr) return fmt::format("Service {} does not exist", declared_.stable_service);
    if (!declared_.is_split) {
      const std::string& pin = (*stable)["spec"]["selector"][declared_.hash_label].text;
      const bool may_be_pinned =
          pin == declared_.stable_hash && (declared_.is_in_a_release || declared_.has_rules_of_its_own);
      return pin.empty() || may_be_pinned
                 ? ""
                 : fmt::format("Service {} is left pinned to the version {}, and no split is declared",
                               declared_.stable_service, quote(pin));
    }
    std::string fault =
        fault_of_side(declared_.stable_service, declared_.stable_hash, "stable", declared_.percent < 100);
    if (!fault.empty() || (declared_.percent == 0 && !declared_.has_matches)) return fault;
    return fault_of_side(declared_.canary_service, declared_.canary_hash, "canary", true);
  }

  const Remarks& remarks_;
  const TrafficObjects& all_;
  const DeclaredTraffic& declared_;
  const NamespacesTraffic& objects_;
  const std::string& namespace_;
  Wait wait_;
  std::string unseen_;  // what can't be told
  bool is_whole_ = true;
};

}  // namespace

void judge_traffic(const Remarks& remarks, const std::optional<DeclaredTraffic>& declared,
                   std::chrono::seconds deadline) {
  const auto& namespaces = remarks.cluster.traffic.namespaces;
  const auto objects = namespaces.find(remarks.object.namespace_name);
  if (!declared || objects == namespaces.end()) return;
  if (declared->is_untold)
    return remarks.skip(kTraffic, "at this step, its controller's weights don't follow from what is declared");
  if (objects->second)
    return TrafficJudge(remarks, *declared, *objects->second, std::min(deadline, kLongestDeadline)).run();
  if (objects->second.error().is_forbidden())
    return remarks.skip(kTraffic, "its Services and their endpoints can't be read",
                        "list services, endpointslices and pods");
  remarks.add(kTraffic, Conclusion::unknown(), objects->second.error().message);
}

}  // namespace inforce::rollout
