#include "areas/workload/judge/node_filter.h"

#include <fmt/format.h>

#include <algorithm>

namespace inforce::workload {

NodeFilter::NodeFilter(const Value& placement, const Value& constraint) {
  const Value& nodes = placement["nodes"];
  for (const Value& one : placement["spread"].children) keys_.emplace_back(one["topologyKey"].text);
  text_ = fmt::format("{} of {}", constraint["topologyKey"].text, fmt::join(keys_, " "));
  if (constraint["nodeAffinityPolicy"].text != "Ignore") {
    labels_ = Selector::of_labels(to_labels(nodes["labels"]));
    for (const Value& term : nodes["terms"].children) {
      Value fields;
      fields.set("matchExpressions", term["matchFields"]);
      terms_.push_back({Selector::of(term), Selector::of(fields)});
    }
    text_ += to_json(nodes["labels"]) + to_json(nodes["terms"]);
  }
  if (constraint["nodeTaintsPolicy"].text == "Honor") {
    tolerations_ = &nodes["tolerations"];
    text_ += " tolerating " + to_json(*tolerations_);
  }
}

bool NodeFilter::tolerates(const Taint& taint) const {
  return tolerations_ == nullptr || std::ranges::any_of(tolerations_->children, [&](const Value& toleration) {
           const auto fits = [&](std::string_view field, Symbol own) {
             return toleration[field].text.empty() || toleration[field].text == own.text();
           };
           return fits("effect", taint.effect) && fits("key", taint.key) &&
                  (toleration["operator"].text == "Exists" || toleration["value"].text == taint.value.text());
         });
}

bool NodeFilter::takes(std::string_view name, const Node& node) const {
  const auto is_met = [&](const Term& term) {
    return !(term.labels.is_empty() && term.fields.is_empty()) && node.labels.meets(term.labels) &&
           (term.fields.is_empty() || term.fields.matches({{"metadata.name", std::string(name)}}));
  };
  return std::ranges::all_of(keys_, [&](std::string_view key) { return node.labels.find(key).has_value(); }) &&
         node.labels.meets(labels_) && (terms_.empty() || std::ranges::any_of(terms_, is_met)) &&
         std::ranges::all_of(node.taints, [this](const Taint& taint) { return tolerates(taint); });
}

}  // namespace inforce::workload
