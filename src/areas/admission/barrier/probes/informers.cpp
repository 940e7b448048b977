#include "areas/admission/barrier/probes/informers.h"

#include <algorithm>
#include <map>

#include "base/document/json_tree.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

// A reply has room for about twice as many of a sentinel's warnings.
constexpr std::size_t kMostParametersSeen = 8;

std::int64_t revision_of(const Value& object) {
  return parse_integer(object["metadata"]["resourceVersion"].text).value_or(0);
}

class InformerFinder {
 public:
  void add(const RuleVersion& version, std::optional<std::size_t> rule) {
    const RuleKind kind = version.kind();
    Informer& own = informer(std::string(kind_name(kind)), is_built_in(kind) ? RuleKind::kBinding : kind, rule);
    own.is_optional = kind == RuleKind::kNamespace;
    if (version.policy) own.cached.emplace_back(version.policy->id, ObjectVersion::of(version.policy->object));
    if (!own.is_optional) own.cached.emplace_back(version.rule.id, ObjectVersion::of(version.rule.object));
    if (is_built_in(kind)) look_for_built_in(own, version.rule);
    if (version.policy && !version.parameters.objects.empty()) add_parameters(version, rule);
  }

  std::vector<Informer> all() && {
    std::vector<Informer> informers;
    informers.reserve(informers_.size());
    for (auto& [key, informer] : informers_) informers.push_back(std::move(informer));
    return informers;
  }

 private:
  Informer& informer(const std::string& key, RuleKind sentinel_kind, std::optional<std::size_t> rule) {
    Informer& found = informers_.try_emplace({sentinel_kind, key}, Informer{sentinel_kind}).first->second;
    if (rule) found.rules.push_back(*rule);
    return found;
  }

  // Returns whether it is the latest so far, and so the one to look for.
  static bool takes_over(Informer& informer, const Value& object) {
    if (!informer.parameters.empty() && parse_integer(informer.parameters[0].resource_version) > revision_of(object))
      return false;
    informer.parameters = {ObjectVersion::of(object)};
    return true;
  }

  // By a selector, since newer servers fetch what a name doesn't find in the informer.
  static void look_for_built_in(Informer& informer, const Rule& rule) {
    if (!takes_over(informer, rule.object)) return;
    informer.param_kind = to_value({{"apiVersion", "v1"}, {"kind", kind_name(rule.id.kind)}});
    nlohmann::json labels = nlohmann::json::object();
    if (rule.id.kind == RuleKind::kNamespace) labels["kubernetes.io/metadata.name"] = rule.id.name;
    informer.param_ref = to_value({{"selector", {{"matchLabels", labels}}}});
    if (is_namespaced(rule.id.kind)) informer.param_ref.set("namespace", rule.id.namespace_name);
  }

  void add_parameters(const RuleVersion& version, std::optional<std::size_t> rule) {
    const Value& param_kind = version.policy->spec()["paramKind"];
    const Value& selector = version.rule.spec()["paramRef"]["selector"];
    const Value& latest = *std::ranges::max_element(version.parameters.objects, {}, revision_of);
    const std::string& namespace_name = latest["metadata"]["namespace"].text;
    std::vector<ObjectVersion> beside_it;
    for (const Value& object : version.parameters.objects) {
      if (object["metadata"]["namespace"].text == namespace_name) beside_it.push_back(ObjectVersion::of(object));
    }
    // A mutating sentinel names only one.
    const bool selects = selector.is_set() && !mutates(version.kind()) && beside_it.size() <= kMostParametersSeen;
    Informer& found =
        informer(to_json(param_kind) + (selects ? to_json(selector) + namespace_name : ""), version.kind(), rule);
    if (!selects && !takes_over(found, latest)) return;
    found.param_kind = param_kind;
    found.param_ref = {};
    if (!namespace_name.empty()) found.param_ref.set("namespace", namespace_name);
    selects ? found.param_ref.set("selector", selector) : found.param_ref.set("name", name_of(latest));
    if (selects) found.parameters = std::move(beside_it);
    found.forbids_other_parameters = selects;
  }

  std::map<std::pair<RuleKind, std::string>, Informer> informers_;
};

}  // namespace

ObjectVersion ObjectVersion::of(const Value& object) {
  return {object["metadata"]["uid"].text, object["metadata"]["resourceVersion"].text};
}

bool ObjectVersion::reaches(const ObjectVersion& other) const {
  const auto least = parse_integer(other.resource_version);
  return uid == other.uid &&
         (resource_version == other.resource_version || (least && parse_integer(resource_version) > least));
}

bool Informer::holds_parameters(const std::vector<ObjectVersion>& seen) const {
  const auto is_seen = [&](const ObjectVersion& wanted) {
    return std::ranges::any_of(seen, [&](const ObjectVersion& one) { return one.reaches(wanted); });
  };
  const auto is_wanted = [&](const ObjectVersion& one) {
    return std::ranges::find(parameters, one.uid, &ObjectVersion::uid) != parameters.end();
  };
  return std::ranges::all_of(parameters, is_seen) &&
         (!forbids_other_parameters || std::ranges::all_of(seen, is_wanted));
}

std::vector<Informer> informers_of(const Release& release) {
  InformerFinder finder;
  for (std::size_t rule = 0; rule < release.rules.size(); ++rule) finder.add(release.rules[rule], rule);
  for (const RuleVersion& version : release.namespaces) finder.add(version, std::nullopt);
  return std::move(finder).all();
}

}  // namespace inforce::admission
