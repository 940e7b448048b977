#include "areas/rollout/traffic/claim.h"

#include <nlohmann/json.hpp>

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/api/step_status.h"
#include "base/document/json_text.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::rollout {
namespace {

constexpr int kClaimVersion = 1;
// A route has 16 rules with 16 backends each, at most.
constexpr std::size_t kMostClaims = 256;

}  // namespace

std::vector<Claim> claims_on(const Value& object) {
  const Value note = parse_object(object["metadata"]["annotations"][kClaimsAnnotation].text).value_or(Value{});
  std::vector<Claim> claims;
  if (count_in(note["version"]) != kClaimVersion) return claims;
  for (const Value& entry : note["claims"].children) {
    const auto kind = kind_named(entry["kind"].text);
    if (!kind || claims.size() == kMostClaims) continue;
    Claim& claim = claims.emplace_back(Claim{*kind, entry["workload"].text, entry["service"].text, entry["pin"].text,
                                             entry["route"].text, std::nullopt, entry["used"].is_true(),
                                             entry["token"].text, entry["witness"].is_true()});
    if (entry["weight"].is_set())
      claim.share = {std::clamp<Count>(count_in(entry["weight"]), 0, 100), entry["matches"].text,
                     entry["modifier"].text};
  }
  return claims;
}

std::string annotation_for(const std::vector<Claim>& claims) {
  using Json = nlohmann::json;
  Json entries = Json::array();
  for (const Claim& claim : claims) {
    Json entry{
        {"kind", name_of(claim.kind)}, {"workload", claim.workload}, {"service", claim.service}, {"pin", claim.pin}};
    if (!claim.route.empty())
      entry.update(
          {{"route", claim.route}, {"used", claim.was_used}, {"token", claim.token}, {"witness", claim.has_witness}});
    if (claim.share)
      entry.update(
          {{"weight", claim.share->weight}, {"matches", claim.share->matches}, {"modifier", claim.share->modifier}});
    entries.push_back(std::move(entry));
  }
  return compact(Json{{"version", kClaimVersion}, {"claims", std::move(entries)}});
}

bool is_named_as_claimed(const Resource& resource, const std::string& name, const Claim& claim) {
  if (resource.kind == resources::kServices.kind)
    return name == claim.service || name == canary_service_of(claim.service);
  const std::string both = fmt::format("{}-{}", claim.route, claim.service);
  return resource.kind == resources::kHttpRoutes.kind ||
         is_among(name, {claim.route + "-canary", both + "-canary", both + "-witness"});
}

std::string label_for(const Claim& claim) { return claim.pin.empty() || !claim.route.empty() ? "all" : claim.pin; }

Value parse_part(const std::string& text) { return parse_object("{\"it\":" + text + "}").value_or(Value{})["it"]; }

std::string witness_host(const Claim& claim) { return claim.token + ".witness.invalid"; }

// The token is only ever in the answer, so that an app which echoes a request can't pass for the witness.
std::string witness_path(std::string_view namespace_name, const Claim& claim) {
  return "/inforce-witness/" + digest_of(fmt::format("{}/{}/{}", namespace_name, claim.route, claim.service));
}

}  // namespace inforce::rollout
