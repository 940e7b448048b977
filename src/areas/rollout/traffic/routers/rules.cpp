#include "areas/rollout/traffic/routers/rules.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "areas/rollout/api/step_status.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

// Gateway API's own bounds.
constexpr Count kLargestWeight = 1'000'000;
constexpr std::size_t kMostRules = 16;
constexpr std::size_t kMostBackends = 16;
constexpr std::size_t kMostMatchesInARule = 64;
constexpr std::size_t kMostMatches = 128;
// Admission sees a route before its schema is checked, so it must bound its own work.
constexpr std::size_t kLargestRules = std::size_t{128} << 10;
constexpr std::size_t kMostWork = std::size_t{1} << 28;

Value list_of(std::vector<Value> entries) { return {.kind = Value::Kind::kList, .children = std::move(entries)}; }

std::string_view path_in(const Value& match) {
  return match["path"]["value"].is_set() ? std::string_view(match["path"]["value"].text) : "/";
}

std::string_view path_type_in(const Value& match) {
  return match["path"]["type"].is_set() ? std::string_view(match["path"]["type"].text) : "PathPrefix";
}

// Or one of its backends does.
bool rewrites_its_prefix(const Value& rule) {
  return std::ranges::any_of(rule["backendRefs"].children, &rewrites_its_prefix) ||
         std::ranges::any_of(rule["filters"].children, [](const Value& filter) {
           return filter["urlRewrite"]["path"]["type"].text == "ReplacePrefixMatch";
         });
}

// None if no request could meet both.
std::optional<Value> both(Value match, const Value& more) {
  if (more["path"].is_set()) match.set("path", more["path"]);
  for (const char* key : {"headers", "queryParams"}) {
    for (const Value& pair : more[key].children) {
      const auto& own = match[key].children;
      const auto namesake = std::ranges::find_if(
          own, [&](const Value& other) { return lowercase(other["name"].text) == lowercase(pair["name"].text); });
      if (namesake != own.end() && (*namesake)["value"].text != pair["value"].text) return std::nullopt;
      if (namesake != own.end()) continue;
      match.ensure(key).kind = Value::Kind::kList;
      match.ensure(key).children.push_back(pair);
    }
  }
  return match;
}

// A list of filters may have only one of this type.
void add_modifier(Value& holder, const std::string& text) {
  if (text.empty()) return;
  Value& filters = holder.ensure("filters");
  filters.kind = Value::Kind::kList;
  auto filter = std::ranges::find_if(filters.children,
                                     [](const Value& one) { return one["type"].text == "RequestHeaderModifier"; });
  if (filter == filters.children.end()) filter = filters.children.emplace(filter);
  filter->set("type", "RequestHeaderModifier");
  const auto name_in = [](const Value& entry) { return lowercase(entry.text + entry["name"].text); };
  for (const Value modifier = parse_part(text); const Value& ours : modifier.children) {
    Value& entries = filter->ensure("requestHeaderModifier").ensure(ours.key);
    entries.kind = Value::Kind::kList;
    for (const Value& entry : ours.children) {
      std::erase_if(entries.children, [&](const Value& other) { return name_in(other) == name_in(entry); });
      entries.children.push_back(entry);
    }
  }
}

class Layer {
 public:
  Layer(const Value& own_rules, std::string_view namespace_name, std::span<const Claim> claims)
      : own_(own_rules.children), namespace_(namespace_name), claims_(claims) {}

  LaidOver run() && {
    for (const Value& rule : own_) rules_.push_back(with_weights(rule));
    for (const Claim& claim : claims_) {
      if (claim.share && !claim.share->matches.empty()) add_match_rules(claim);
      if (claim.has_witness) rules_.push_back(witness_rule(claim));
    }
    const std::string left_out = std::exchange(problem_, "");
    std::size_t matches = 0;
    std::size_t most_in_a_rule = 0;
    for (const Value& rule : rules_) {
      if (rule["backendRefs"].children.size() > kMostBackends)
        problem_ = fmt::format("a rule would have more backends than the {} that Gateway API allows", kMostBackends);
      matches += rule["matches"].children.size();
      most_in_a_rule = std::max(most_in_a_rule, rule["matches"].children.size());
    }
    if (rules_.size() > kMostRules || matches > kMostMatches || most_in_a_rule > kMostMatchesInARule)
      problem_ = fmt::format("it would have {} and {} matches, and Gateway API allows {} and {}",
                             count_of(rules_.size(), "rule"), matches, kMostRules, kMostMatches);
    return {list_of(std::move(rules_)), problem_.empty() ? left_out : problem_, !problem_.empty()};
  }

 private:
  [[nodiscard]] const Claim* claim_on(const Value& backend) const {
    const auto found = std::ranges::find_if(
        claims_, [&](const Claim& claim) { return claim.share && leads_to(backend, namespace_, claim.service); });
    return found == claims_.end() ? nullptr : &*found;
  }

  [[nodiscard]] const Value* backend_in(const Value& rule, const Claim& claim) const {
    const auto& backends = rule["backendRefs"].children;
    const auto found = std::ranges::find_if(backends, [&](const Value& backend) {
      return leads_to(backend, namespace_, claim.service) && weight_of(backend) > 0;
    });
    return found == backends.end() ? nullptr : &*found;
  }

  [[nodiscard]] Value with_weights(Value rule) const {
    const auto& own = rule["backendRefs"].children;
    if (std::ranges::none_of(own, [&](const Value& backend) { return claim_on(backend) != nullptr; })) return rule;
    const bool has_room = weight_of(*std::ranges::max_element(own, {}, &weight_of)) * 100 <= kLargestWeight;
    std::vector<Value> backends;
    for (const Value& backend : own) {
      const Claim* claim = claim_on(backend);
      const Count whole = weight_of(backend) * (has_room ? 100 : 1);
      const Count part = claim != nullptr ? whole * claim->share->weight / 100 : 0;
      backends.emplace_back(backend).set_number("weight", whole - part);
      if (claim == nullptr) continue;
      Value& canary = backends.emplace_back(backend);
      canary.set("name", canary_service_of(claim->service));
      canary.set_number("weight", part);
      if (claim->share->matches.empty()) add_modifier(canary, claim->share->modifier);
    }
    rule.set("backendRefs", list_of(std::move(backends)));
    return rule;
  }

  [[nodiscard]] Value match_rule(Value rule, std::vector<Value> matches, const Claim& claim) const {
    Value canary = *backend_in(rule, claim);
    canary.set("name", canary_service_of(claim.service));
    canary.set_number("weight", 1);
    rule.erase("name");
    rule.set("matches", list_of(std::move(matches)));
    rule.set("backendRefs", list_of({std::move(canary)}));
    add_modifier(rule, claim.share->modifier);
    return rule;
  }

  // It takes after the rule that has those requests now, whose filters may be what guards that path.
  void add_path_rule(const Value& wanted, const Claim& claim) {
    const Value* source = nullptr;
    Value covering;
    for (const Value& rule : own_) {
      for (const Value& match : matches_of(rule)) {
        if (!path_covers(match, wanted) || (source != nullptr && path_in(match).size() <= path_in(covering).size()))
          continue;
        source = &rule;
        covering = match;
      }
    }
    const bool is_a_pattern = path_type_in(wanted) == "RegularExpression";
    const auto match = both(covering, wanted);
    if (source == nullptr || backend_in(*source, claim) == nullptr || !match) {
      problem_ = fmt::format("the path {} does not lead to Service {}", quote(path_in(wanted)), claim.service);
    } else if (is_a_pattern && own_.size() > 1 && path_in(covering) != path_in(wanted)) {
      problem_ = fmt::format("the pattern {} could take requests from its other rules", quote(path_in(wanted)));
    } else if (rewrites_its_prefix(*source) && !are_alike(covering["path"], wanted["path"])) {
      problem_ = fmt::format("the rule for {} rewrites its prefix, and a match on another path would change that",
                             quote(path_in(wanted)));
    } else {
      // Of two equal matches the first wins.
      rules_.insert(rules_.begin(), match_rule(*source, {*match}, claim));
    }
  }

  void add_match_rules(const Claim& claim) {
    const Value wanted = parse_part(claim.share->matches);
    for (const Value& match : wanted.children) {
      if (match["path"].is_set() && rules_.size() <= kMostRules) add_path_rule(match, claim);
    }
    for (const Value& rule : own_) {
      if (backend_in(rule, claim) == nullptr || rules_.size() > kMostRules) continue;
      std::vector<Value> matches;
      for (const Value& own : matches_of(rule)) {
        for (const Value& more : wanted.children) {
          auto match = more["path"].is_set() ? std::nullopt : both(own, more);
          if (match && matches.size() <= kMostMatchesInARule) matches.push_back(std::move(*match));
        }
      }
      // Such a rule may have only one match.
      while (rewrites_its_prefix(rule) && matches.size() > 1 && rules_.size() <= kMostRules) {
        rules_.push_back(match_rule(rule, {matches.back()}, claim));
        matches.pop_back();
      }
      if (!matches.empty()) rules_.push_back(match_rule(rule, std::move(matches), claim));
    }
  }

  // An exact path goes before all other matches. Every default is spelt out, so that it equals what the server stores.
  [[nodiscard]] Value witness_rule(const Claim& claim) const {
    const Json path{{"type", "Exact"}, {"value", witness_path(namespace_, claim)}};
    const Json redirect{{"hostname", witness_host(claim)}, {"statusCode", 302}};
    return to_value(Json{{"matches", Json::array({{{"path", path}}})},
                         {"filters", Json::array({{{"type", "RequestRedirect"}, {"requestRedirect", redirect}}})}});
  }

  const std::vector<Value>& own_;
  std::string_view namespace_;
  std::span<const Claim> claims_;
  std::vector<Value> rules_;
  std::string problem_;
};

// None if the rule is wholly ours.
std::optional<Value> without_the_split(Value rule, std::string_view namespace_name, std::span<const Claim> claims) {
  const auto& matches = rule["matches"].children;
  if (!matches.empty() && path_in(matches[0]).starts_with("/inforce-witness/")) return std::nullopt;
  std::vector<Value> backends;
  for (const Value& backend : rule["backendRefs"].children) {
    const auto claim = std::ranges::find_if(
        claims, [&](const Claim& one) { return leads_to(backend, namespace_name, canary_service_of(one.service)); });
    if (claim == claims.end()) {
      backends.push_back(backend);
      continue;
    }
    const auto stable = std::find_if(backends.rbegin(), backends.rend(), [&](const Value& other) {
      return leads_to(other, namespace_name, claim->service);
    });
    if (stable != backends.rend()) stable->set_number("weight", weight_of(*stable) + weight_of(backend));
  }
  if (backends.size() == rule["backendRefs"].children.size()) return rule;
  if (backends.empty()) return std::nullopt;
  if (std::ranges::all_of(backends, [](const Value& backend) { return weight_of(backend) % 100 == 0; })) {
    for (Value& backend : backends) backend.set_number("weight", weight_of(backend) / 100);
  }
  rule.set("backendRefs", list_of(std::move(backends)));
  return rule;
}

}  // namespace

bool are_alike(const Value& one, const Value& other) { return to_tree(one) == to_tree(other); }

bool leads_to(const Value& backend, std::string_view namespace_name, std::string_view service) {
  const std::string& elsewhere = backend["namespace"].text;
  return backend["name"].text == service && is_among(backend["kind"].text, {"", "Service"}) &&
         is_among(backend["group"].text, {"", "core"}) && (elsewhere.empty() || elsewhere == namespace_name);
}

Count weight_of(const Value& backend) {
  return backend["weight"].is_set() ? std::clamp<Count>(count_in(backend["weight"]), 0, kLargestWeight) : 1;
}

std::vector<Value> matches_of(const Value& rule) {
  std::vector<Value> matches = rule["matches"].children;
  if (matches.empty()) matches.emplace_back();
  for (Value& match : matches) {
    if (!match["path"].is_set()) match.set("path", parse_part(R"({"type":"PathPrefix","value":"/"})"));
  }
  return matches;
}

bool path_covers(const Value& match, const Value& other) {
  std::string_view prefix = path_in(match);
  const std::string_view path = path_in(other);
  if (path_type_in(match) != "PathPrefix") return path_type_in(match) == path_type_in(other) && prefix == path;
  if (prefix.ends_with('/')) prefix.remove_suffix(1);
  if (path_type_in(other) == "RegularExpression") return prefix.empty();
  return path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '/');
}

LaidOver lay_over(const Value& own_rules, std::string_view namespace_name, std::span<const Claim> claims) {
  std::size_t asked = claims.size();
  for (const Claim& claim : claims)
    asked += claim.share ? claim.share->matches.size() + claim.share->modifier.size() : 0;
  if (const std::size_t size = compact(to_tree(own_rules)).size(); size > kLargestRules || size * asked > kMostWork)
    return {own_rules, "its rules, or the step's matches, are too large", true};
  return Layer(own_rules, namespace_name, claims).run();
}

Value own_rules_of(const Value& route, const Value& before) {
  const std::string& namespace_name = route["metadata"]["namespace"].text;
  const Value& shown = route["spec"]["rules"];
  std::vector<Claim> claims;
  for (const Value* version : {&route, &before}) {
    const std::vector<Claim> own = claims_on(*version);
    Value saved = parse_part((*version)["metadata"]["annotations"][kOwnRulesAnnotation].text);
    if (saved.is_set() && are_alike(lay_over(saved, namespace_name, own).rules, shown)) return saved;
    std::ranges::copy(own, std::back_inserter(claims));
  }
  if (claims.empty()) return shown;
  std::vector<Value> rules;
  for (const Value& rule : shown.children) {
    if (auto own = without_the_split(rule, namespace_name, claims)) rules.push_back(std::move(*own));
  }
  return list_of(std::move(rules));
}

}  // namespace inforce::rollout
