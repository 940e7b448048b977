#include "areas/rollout/traffic/services.h"

#include <map>
#include <set>

#include "areas/rollout/traffic/edits.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

// The others may be how a proxy knows its protocol. These would have a tool or a cloud act on the canary Service too.
bool stays_with_the_owner(std::string_view annotation) {
  return std::ranges::any_of(
      std::array{"kubectl.kubernetes.io/", "meta.helm.sh/", "helm.sh/", "argocd.argoproj.io/", "kapp.k14s.io/",
                 "config.k8s.io/", "external-dns.", "cloud.google.com/neg", "service.beta.", "service.alpha.",
                 "metallb.", "tailscale.com/", "inforce.dev/"},
      [&](const char* start) { return annotation.starts_with(start); });
}

}  // namespace

Slice Slice::read(const Value& object) {
  const Value& labels = object["metadata"]["labels"];
  Slice slice{object["metadata"]["namespace"].text, labels[kServiceNameLabel].text, labels[kRoutedLabel].text};
  for (const Value& endpoint : object["endpoints"].children) {
    // Under publishNotReadyAddresses, only `serving` tells of the pod.
    const Value& is = endpoint["conditions"];
    if (!is["ready"].is_false() && !is["serving"].is_false() && !is["terminating"].is_true())
      slice.ready.push_back({endpoint["targetRef"]["name"].text, endpoint["targetRef"]["uid"].text});
  }
  return slice;
}

std::string why_unpinnable(const Value& service, Kind kind) {
  const Value& spec = service["spec"];
  if (!trouble_with(service).empty()) return "it can't be read: " + trouble_with(service);
  if (spec["selector"].children.empty() || spec["type"].text == "ExternalName") return "it has no selector";
  if (spec["selector"][hash_label_of(kind)].is_set() && claims_on(service).empty())
    return fmt::format("it already selects by {}", hash_label_of(kind));
  if (kind == Kind::kStatefulSet && spec["clusterIP"].text == "None")
    return "it is headless, and pinning it would hide the canaries from their peers";
  return "";
}

Value selector_under(const Value& service, Kind kind, const std::string& pin) {
  Value selector = service["spec"]["selector"];
  selector.erase(hash_label_of(kind));
  if (!pin.empty() && !selector.children.empty()) selector.set(hash_label_of(kind), pin);
  return selector;
}

Backend read_backend(const Stored& service, std::span<const Slice> slices, std::span<const Pod> pods) {
  Backend backend{service};
  const std::vector<Claim> claims = claims_on(*service);
  const Value& label = (*service)["metadata"]["labels"][kRoutedLabel];
  if (claims.empty() || !label.is_set()) return backend;
  const Claim& claim = claims.front();
  backend.is_claimed = true;
  backend.pin = claim.pin;
  backend.is_intact =
      (*service)["spec"]["selector"][hash_label_of(claim.kind)].text == claim.pin && label.text == label_for(claim);
  backend.is_current = backend.is_intact && !slices.empty() &&
                       std::ranges::all_of(slices, [&](const Slice& slice) { return slice.routed == label.text; });
  // If its owner has taken its selector away, it can't be pinned and gets no new slices.
  if ((*service)["spec"]["selector"].children.empty() || (*service)["spec"]["type"].text == "ExternalName")
    backend.is_intact = backend.is_current = true;
  std::map<std::string_view, std::string_view> hashes;
  for (const Pod& pod : pods) hashes.emplace(pod.meta.uid, pod.hash);
  std::set<std::string_view> ready;  // a pod with two addresses is in two slices
  for (const Slice& slice : slices) {
    for (const auto& [pod, uid] : slice.ready) {
      ready.insert(uid);
      const auto known = hashes.find(uid);
      if (known == hashes.end() || (!claim.pin.empty() && known->second != claim.pin))
        backend.stranger = std::max(backend.stranger, pod.empty() ? "(unnamed)" : pod);
    }
  }
  backend.ready = std::ssize(ready);
  return backend;
}

Labels patch_of(const Spec& spec, const std::string& hash, std::span<const PodSet> sets) {
  const auto set = std::ranges::find(sets, hash, &PodSet::hash);
  return set != sets.end() && set->is_patched ? spec.patch.labels : Labels();
}

// It is of type ClusterIP, whatever the owner's is, so that no second load balancer is made.
Value canary_service_for(const Value& stable, const Claim& claim, const Labels& patched) {
  Value service = made_after(resources::kServices, stable, canary_service_of(claim.service), claim);
  for (const Value& annotation : stable["metadata"]["annotations"].children) {
    if (!stays_with_the_owner(annotation.key))
      service.ensure("metadata").ensure("annotations").set(annotation.key, annotation.text);
  }
  Value selector = selector_under(stable, claim.kind, claim.pin);
  for (const auto& [key, value] : patched) {
    if (selector[key].is_set()) selector.set(key, value);
  }
  Value& spec = service.ensure("spec");
  spec.set("selector", std::move(selector));
  for (const char* key : {"ports", "sessionAffinity", "sessionAffinityConfig"}) {
    if (stable["spec"][key].is_set()) spec.set(key, stable["spec"][key]);
  }
  if (!spec["ports"].is_set()) return service;
  for (Value& port : spec.ensure("ports").children) port.erase("nodePort");
  return service;
}

}  // namespace inforce::rollout
