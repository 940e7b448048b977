#include "areas/rollout/webhook/routing_guard.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/traffic/routers/rules.h"
#include "areas/rollout/traffic/services.h"
#include "areas/rollout/webhook/guard.h"
#include "areas/rollout/webhook/metadata_patch.h"
#include "base/document/json_text.h"
#include "base/document/json_tree.h"

namespace inforce::rollout {

Result<std::string> patch_for_claims(std::string_view kind, const Value& stored, const Value& sent,
                                     const std::vector<Claim>& claims) {
  if (!trouble_with(sent).empty())
    return fail("inforce can't read this {}, and so can't keep its split: {}", kind, trouble_with(sent));
  nlohmann::json patch = nlohmann::json::array();
  const auto if_claimed = [&](auto make) { return claims.empty() ? std::nullopt : std::optional<std::string>(make()); };
  const auto set_part = [&](const char* key, const Value& wanted) {
    if (!are_alike(sent["spec"][key], wanted))
      patch.push_back({{"op", "add"}, {"path", std::string("/spec/") + key}, {"value", to_tree(wanted)}});
  };
  put_entry(patch, sent, "labels", kUnadmittedLabel, std::nullopt);
  put_entry(patch, sent, "labels", kRoutedLabel, if_claimed([&] { return label_for(claims.front()); }));
  put_entry(patch, sent, "annotations", kClaimsAnnotation, if_claimed([&] { return annotation_for(claims); }));
  if (kind == resources::kHttpRoutes.kind) {
    const Value own_rules = own_rules_of(sent, stored);
    put_entry(patch, sent, "annotations", kOwnRulesAnnotation, if_claimed([&] { return compact(to_tree(own_rules)); }));
    const LaidOver split = lay_over(own_rules, stored["metadata"]["namespace"].text, claims);
    if (split.is_too_large && !claims.empty())
      return fail("inforce splits this route for a release, and with that {}; end or abort the release first",
                  split.problem);
    if (own_rules.is_set()) set_part("rules", split.rules);
    return compact(patch);
  }
  // A copy that was taken in mid-release still has that pin.
  for (const auto& some : {claims, claims_on(stored), claims_on(sent)}) {
    if (some.empty()) continue;
    set_part("selector", selector_under(sent, some.front().kind, claims.empty() ? "" : claims.front().pin));
    break;
  }
  return compact(patch);
}

}  // namespace inforce::rollout
