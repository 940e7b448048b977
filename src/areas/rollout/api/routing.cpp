#include "areas/rollout/api/routing.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>

#include "areas/rollout/api/fields.h"
#include "areas/rollout/api/fingerprint.h"
#include "base/document/json_text.h"
#include "base/text.h"

namespace inforce::rollout {
namespace {

using Json = nlohmann::json;

// Gateway API's own bounds.
constexpr std::size_t kMostEntries = 16;
constexpr std::size_t kLongestHeaderName = 256;
constexpr std::size_t kLongestHeaderValue = 4096;
constexpr std::size_t kLongestPart = 1024;  // of a URL
// These leave room for the names of our own objects.
constexpr std::size_t kLongestServiceName = 56;
constexpr std::size_t kLongestIngressName = 180;
constexpr Count kLongestGrace = 3600;

Result<std::vector<Field>> few_entries(const Field& list) {
  auto entries = TRY(list.list());
  if (entries.size() > kMostEntries) return list.error(fmt::format("may have {} entries at most", kMostEntries));
  return entries;
}

Result<std::string> read_line(const Field& field, std::size_t longest) {
  std::string text = TRY(field.required_text());
  if (text.size() <= longest && printable(text) == text) return text;
  return field.error(fmt::format("must be one line of {} bytes at most", longest));
}

// Besides letters and digits.
Status allow_characters(const Field& field, std::string_view allowed, std::string_view who) {
  for (const char& c : TRY(field.text())) {
    if (const std::string_view one(&c, 1); !is_alphanumeric(c) && !contains(allowed, one))
      return field.error(fmt::format("holds {}, which {} does not take there", quote(one), who));
  }
  return {};
}

Result<std::string> read_header_name(const Field& field) {
  std::string name = TRY(read_line(field, kLongestHeaderName));
  TRY(allow_characters(field, "!#$%&'*+-.^_`|~", "HTTP"));
  return name;
}

Result<std::string> read_path(const Field& field, bool is_a_pattern) {
  std::string path = TRY(read_line(field, kLongestPart));
  if (is_a_pattern) return path;
  TRY(allow_characters(field, "-/._~!$&'()*+,;=:@%", "Gateway API"));
  const std::string whole = lowercase(path) + (path.ends_with('/') ? "" : "/");
  const auto is_within = [&](const char* part) { return contains(whole, part); };
  if (path.starts_with('/') && std::ranges::none_of(std::array{"//", "/./", "/../", "%2f"}, is_within)) return path;
  return field.error("must start with /, and have no empty part, no . or .. and no %2f");
}

Result<std::string> read_type(const Field& field, const std::vector<std::string>& types) {
  std::string type = field.is_set() ? TRY(field.text()) : types.front();
  if (!is_among(type, types)) return field.error(fmt::format("must be one of {}", fmt::join(types, ", ")));
  return type;
}

Result<Json> read_pairs(const Field& list, bool are_conditions) {
  Json pairs = Json::array();
  std::set<std::string> names;
  for (const Field& entry : TRY(few_entries(list))) {
    TRY(are_conditions ? allow_only(entry, {"type", "name", "value"}) : allow_only(entry, {"name", "value"}));
    const std::string name = TRY(read_header_name(entry["name"]));
    if (!names.insert(lowercase(name)).second) return entry["name"].error("is given twice");
    const std::string value =
        TRY(read_line(entry["value"], list.name() == "queryParams" ? kLongestPart : kLongestHeaderValue));
    Json pair{{"name", name}, {"value", value}};
    if (are_conditions) pair["type"] = TRY(read_type(entry["type"], {"Exact", "RegularExpression"}));
    pairs.push_back(std::move(pair));
  }
  return pairs;
}

Result<Json> read_match(const Field& entry) {
  TRY(allow_only(entry, {"path", "headers", "queryParams"}));
  Json match = Json::object();
  for (const char* key : {"headers", "queryParams"}) {
    if (Json pairs = TRY(read_pairs(entry[key], true)); !pairs.empty()) match[key] = std::move(pairs);
  }
  if (const Field path = entry["path"]; path.is_set()) {
    TRY(allow_only(path, {"type", "value"}));
    const std::string type = TRY(read_type(path["type"], {"PathPrefix", "Exact", "RegularExpression"}));
    const std::string value = path["value"].is_set() ? TRY(read_path(path["value"], type == "RegularExpression")) : "/";
    match["path"] = {{"type", type}, {"value", value}};
  }
  if (match.empty()) return entry.error("must have a path, headers or queryParams");
  return match;
}

Result<Json> read_modifier(const Field& field) {
  TRY(allow_only(field, {"set", "add", "remove"}));
  Json modifier = Json::object();
  for (const char* key : {"set", "add"}) {
    if (Json pairs = TRY(read_pairs(field[key], false)); !pairs.empty()) modifier[key] = std::move(pairs);
  }
  for (const Field& entry : TRY(few_entries(field["remove"]))) {
    const std::string name = TRY(read_header_name(entry));
    modifier["remove"].push_back(name);
  }
  return modifier;
}

// Its canary annotations have room for one header and one cookie.
Status refuse_what_nginx_lacks(const Field& step) {
  TRY(refuse(step["requestHeaderModifier"], "requestHeaderModifier on an nginx Ingress, which has no such thing"));
  std::set<bool> kinds;
  for (const Field& match : TRY(step["matches"].list())) {
    for (const char* key : {"path", "queryParams"})
      TRY(refuse(match[key], "this on an nginx Ingress, which can match only a header or a cookie"));
    const auto headers = TRY(match["headers"].list());
    if (headers.size() != 1 || !kinds.insert(TRY(headers[0]["name"].text()) == kCookieHeader).second)
      return match["headers"].error("an nginx Ingress can match only one header and one cookie, each by itself");
    const Field& header = headers[0];
    const bool is_a_pattern = TRY(header["type"].text()) == "RegularExpression";
    // It admits such an Ingress, and then leaves the annotation out.
    TRY(allow_characters(header["name"], "-._~", "ingress-nginx"));
    TRY(allow_characters(header["value"], is_a_pattern ? R"(-._~/: ^$[](){}*+?|&=\)" : "-._~/: ", "ingress-nginx"));
  }
  return {};
}

}  // namespace

std::string Share::text() const {
  if (matches.empty()) return fmt::format("{}%", weight);
  return weight == 0 ? "matches" : fmt::format("{}%+matches", weight);
}

std::string Share::digest() const { return digest_of(fmt::format("{} {} {}", weight, matches, modifier)); }

Result<std::optional<Routing>> read_routing(const Field& strategy) {
  TRY(refuse(strategy["trafficRoutingRef"], "traffic routing through a shared TrafficRouting"));
  const bool has_no_service = TRY(strategy["disableGenerateCanaryService"].boolean());
  const auto entries = TRY(strategy["trafficRoutings"].list());
  if (entries.empty()) return std::nullopt;
  if (entries.size() > 1) return strategy["trafficRoutings"].error("may have only one entry");
  const Field& entry = entries.front();
  TRY(allow_only(entry, {"service", "gracePeriodSeconds", "ingress", "gateway", "customNetworkRefs"}));
  TRY(refuse(entry["customNetworkRefs"], "traffic routing through Istio or Lua"));
  if (has_no_service)
    return strategy["disableGenerateCanaryService"].error("an Ingress or an HTTPRoute needs the canary Service");
  Routing routing{TRY(read_name(entry["service"], kLongestServiceName))};
  const Count grace = TRY(entry["gracePeriodSeconds"].integer()).value_or(routing.grace.count());
  if (grace < 0 || grace > kLongestGrace)
    return entry["gracePeriodSeconds"].error(fmt::format("must be from 0 to {}", kLongestGrace));
  routing.grace = std::chrono::seconds(grace);
  if (const Field ingress = entry["ingress"]; ingress.is_set()) {
    TRY(allow_only(ingress, {"name", "classType"}));
    if (const std::string type = TRY(ingress["classType"].text()); !is_among(type, {"", "nginx"}))
      return ingress["classType"].error(
          fmt::format("inforce does not carry out traffic routing for the class {}, only for nginx", quote(type)));
    routing.ingress = TRY(read_name(ingress["name"], kLongestIngressName));
  }
  if (const Field gateway = entry["gateway"]; gateway.is_set()) {
    TRY(allow_only(gateway, {"httpRouteName"}));
    routing.http_route = TRY(read_name(gateway["httpRouteName"]));
  }
  if (routing.ingress.empty() && routing.http_route.empty()) return entry.error("must name an ingress or a gateway");
  return routing;
}

Result<std::optional<Share>> read_share(const Field& step, std::optional<IntOrPercent> traffic,
                                        const std::optional<Routing>& routing) {
  if (!routing) {
    for (const char* key : {"matches", "requestHeaderModifier"})
      TRY(refuse(step[key], "traffic routing without trafficRoutings"));
    return std::nullopt;
  }
  Json matches = Json::array();
  for (const Field& entry : TRY(few_entries(step["matches"]))) {
    Json match = TRY(read_match(entry));
    matches.push_back(std::move(match));
  }
  const Json modifier = TRY(read_modifier(step["requestHeaderModifier"]));
  if (!routing->ingress.empty()) TRY(refuse_what_nginx_lacks(step));
  if (!traffic && matches.empty()) {
    if (modifier.empty()) return std::nullopt;
    return step["requestHeaderModifier"].error("needs traffic or matches beside it");
  }
  const bool is_overridden = !matches.empty() && !routing->http_route.empty();
  return Share{traffic && !is_overridden ? traffic->value : 0, matches.empty() ? "" : compact(matches),
               modifier.empty() ? "" : compact(modifier)};
}

}  // namespace inforce::rollout
