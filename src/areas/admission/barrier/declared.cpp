#include "areas/admission/barrier/declared.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inforce::admission {
namespace {

using Kind = Value::Kind;

bool is_default(const Value& field) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kDefaults{
      {{"failurePolicy", "Fail"},
       {"matchPolicy", "Equivalent"},
       {"timeoutSeconds", "10"},
       {"reinvocationPolicy", "Never"},
       {"scope", "*"},
       {"port", "443"},
       {"parameterNotFoundAction", "Deny"}}};
  return is_blank(field) || std::ranges::find(kDefaults, std::pair<std::string_view, std::string_view>(
                                                             field.key, field.text)) != kDefaults.end();
}

struct Difference {
  std::string text;         // "" if there is none
  bool is_missing = false;  // the stored object lacks the field
};

class DeclaredComparison {
 public:
  // Of most built-in kinds we don't know the defaults, so there the stored object may have more.
  DeclaredComparison(const Manifest& declared, bool allows_more) : declared_(declared), allows_more_(allows_more) {}

  Difference of_field(const std::string& path, const Value& declared, const Value& stored, int line) const {
    if (declared.is_set()) line = declared.line;
    const auto differs = [&](std::string_view how) {
      return Difference{fmt::format("{}:{}: {} {}", declared_.file, line, path, how), !stored.is_set()};
    };
    if (!stored.is_set() && declared.kind != Kind::kMap) {
      return !declared.is_set() || (is_blank(declared) && !is_free_form(path)) ? Difference{}
                                                                               : differs("is not in the stored object");
    }
    if (!declared.is_set() && stored.kind != Kind::kMap) {
      return allows_more_ || (is_default(stored) && !is_free_form(path))
                 ? Difference{}
                 : differs("is in the stored object, but not here");
    }
    if (stored.kind == Kind::kMap || !stored.is_set()) return of_maps(path, declared, stored, line);
    if (stored.kind == Kind::kList) {
      if (declared.children.size() != stored.children.size())
        return differs(fmt::format("has {} here, and {} in the stored object",
                                   count_of(declared.children.size(), "item"), stored.children.size()));
      return of_lists(path, declared, stored);
    }
    if (path.ends_with(".caBundle") ? base64_decode(declared.text) == base64_decode(stored.text)
                                    : declared.text == stored.text)
      return {};
    const bool may_be_secret = !rule_kind_of(declared_) || path.ends_with(".caBundle") || path.ends_with(".url");
    return differs(may_be_secret ? "differs in the stored object"
                                 : fmt::format("is {} here, and {} in the stored object", quote(declared.text),
                                               quote(stored.text)));
  }

 private:
  // There an empty value is a value, and no key has a default.
  [[nodiscard]] bool is_free_form(const std::string& path) const {
    return contains(path, ".matchLabels.") || (!allows_more_ && !rule_kind_of(declared_));
  }

  Difference of_maps(const std::string& path, const Value& declared, const Value& stored, int line) const {
    for (const Value* side : {&declared, &stored}) {
      for (const Value& field : side->children) {
        if (side == &stored && declared.find(field.key) != nullptr) continue;
        if (field.key == "caBundle" && is_left_open(declared[field.key])) continue;
        Difference difference = of_field(path + "." + field.key, declared[field.key], stored[field.key], line);
        if (!difference.text.empty()) return difference;
      }
    }
    return {};
  }

  Difference of_lists(const std::string& path, const Value& declared, const Value& stored) const {
    for (std::size_t index = 0; index < declared.children.size(); ++index) {
      const Value& item = declared.children[index];
      // Server-side apply merges webhooks by name, and may keep another order.
      const auto namesake =
          path != "webhooks" ? stored.children.end() : std::ranges::find_if(stored.children, [&](const Value& other) {
            return other["name"].text == item["name"].text;
          });
      Difference difference =
          of_field(fmt::format("{}[{}]", path, index), item,
                   namesake != stored.children.end() ? *namesake : stored.children[index], item.line);
      if (!difference.text.empty()) return difference;
    }
    return {};
  }

  const Manifest& declared_;
  bool allows_more_;
};

Result<RuleName> only_one(const std::vector<RuleName>& rules, std::string_view whose) {
  if (rules.size() == 1) return rules[0];
  std::vector<std::string> names;
  std::ranges::transform(rules, std::back_inserter(names), &RuleName::text);
  return fail("{} {} rules, and a witness proves one; name it as KIND/NAME: {}", whose, rules.size(),
              fmt::join(names, ", "));
}

void fill_in_defaults(Value& value, const Value& schema) {
  if (value.kind == Kind::kMap) {
    for (const Value& property : schema["properties"].children) {
      if (property["default"].is_set() && !value[property.key].is_set()) value.set(property.key, property["default"]);
    }
  }
  for (Value& child : value.children) {
    const Value& named = schema["properties"][child.key];
    fill_in_defaults(child, value.kind == Kind::kList ? schema["items"]
                            : named.is_set()          ? named
                                                      : schema["additionalProperties"]);
  }
}

Manifest as_it_would_be_stored(Manifest manifest, const std::optional<Value>& schema) {
  if (schema) fill_in_defaults(manifest.object, *schema);
  if (manifest.kind() != "Secret" || schema) return manifest;
  const Value plain = manifest.object["stringData"];
  for (const Value& entry : plain.children)
    manifest.object.ensure("data").set(
        entry.key, Value{.kind = Kind::kString, .line = entry.line, .text = base64_encode(entry.text)});
  manifest.object.erase("stringData");
  return manifest;
}

Difference compare(const Manifest& manifest, const Value& stored, const std::optional<Value>& schema) {
  const Manifest declared = as_it_would_be_stored(manifest, schema);
  const auto kind = rule_kind_of(declared);
  const DeclaredComparison comparison(declared,
                                      !kind && !schema && !is_among(declared.kind(), {"ConfigMap", "Secret"}));
  std::vector<std::string> fields{std::string(kind ? body_field(*kind) : "data")};
  for (const Value& field : declared.object.children) fields.push_back(field.key);
  if (schema) std::ranges::transform(stored.children, std::back_inserter(fields), &Value::key);
  std::erase_if(fields,
                [](const std::string& field) { return is_among(field, {"apiVersion", "kind", "metadata", "status"}); });
  for (const std::string& field : fields) {
    Difference difference = comparison.of_field(field, declared.object[field], stored[field], declared.object.line);
    if (!difference.text.empty()) return difference;
  }
  return {};
}

std::string difference_in_parameters(const Manifest& manifest, const RuleVersion& rule_version) {
  const Value& reference = rule_version.rule.spec()["paramRef"];
  const std::string& namespace_name = manifest.object["metadata"]["namespace"].text;
  if (rule_version.parameters_are_unread || manifest.kind() != rule_version.policy->spec()["paramKind"]["kind"].text ||
      !reference.is_set() || !refers_to(reference, manifest.object) ||
      (!namespace_name.empty() && !reference["namespace"].text.empty() &&
       namespace_name != reference["namespace"].text))
    return "";
  for (const Value& stored : rule_version.parameters) {
    // Without a namespace in paramRef, only the witness's own was read.
    if (!namespace_name.empty() && stored["metadata"]["namespace"].text != namespace_name) return "";
    if (name_of(stored) == name_of(manifest.object))
      return first_difference(manifest, stored, rule_version.parameter_schema);
  }
  return fmt::format("{}: these parameters are not stored yet", manifest.where());
}

}  // namespace

bool is_left_open(const Value& ca_bundle) { return trim(base64_decode(ca_bundle.text).value_or("?")).empty(); }

std::optional<RuleKind> rule_kind_of(const Manifest& manifest) {
  return manifest.api_version().starts_with(fmt::format("{}/", kGroup)) ? parse_rule_kind(manifest.kind())
                                                                        : std::nullopt;
}

Result<RuleName> choose_rule(Client& client, const RuleApi& api, const std::vector<Manifest>& manifests,
                             const std::optional<RuleName>& named) {
  std::vector<RuleName> rules;
  std::vector<std::string> policies;
  for (const Manifest& manifest : manifests) {
    const auto kind = rule_kind_of(manifest);
    if (!kind) continue;
    if (!api.serves(*kind)) return fail("{}: the cluster does not serve {}", manifest.where(), resource_name(*kind));
    const RuleName rule{*kind, TRY(manifest.root()["metadata"]["name"].required_text())};
    if (std::ranges::find(rules, rule) != rules.end())
      return fail("{}: {} is declared twice", manifest.where(), rule.text());
    *kind == RuleKind::kPolicy ? policies.push_back(rule.name) : rules.push_back(rule);
  }
  if (named && !api.serves(named->kind)) return fail("the cluster does not serve {}", resource_name(named->kind));
  if (named && !manifests.empty() && has_webhooks(named->kind) && std::ranges::find(rules, *named) == rules.end())
    return fail("{}: does not declare {}", manifests[0].file, named->text());
  if (named) return *named;
  if (!rules.empty()) return only_one(rules, manifests[0].file + ": declares");
  if (policies.empty())
    return fail("{}: declares no webhook configuration, admission policy or binding", manifests[0].file);
  for (const Rule& binding : TRY(api.list(client, RuleKind::kBinding))) {
    if (is_among(binding.spec()["policyName"].text, policies)) rules.push_back(binding.id);
  }
  if (rules.empty())
    return fail("{}: the policy has no binding, here or in the cluster, so it can't be in force", manifests[0].file);
  return only_one(rules, manifests[0].file + ": the policy's bindings are");
}

Status check_policy_exists(Client& client, const RuleApi& api, const std::vector<Manifest>& manifests,
                           const RuleName& rule) {
  const auto find = [&](const RuleName& wanted) {
    return std::ranges::find_if(manifests, [&](const Manifest& manifest) {
      return rule_kind_of(manifest) == wanted.kind && name_of(manifest.object) == wanted.name;
    });
  };
  const auto binding = find(rule);
  if (rule.kind != RuleKind::kBinding || binding == manifests.end()) return {};
  const Field named = binding->root()["spec"]["policyName"];
  const RuleName policy{RuleKind::kPolicy, TRY(named.required_text())};
  if (find(policy) != manifests.end()) return {};
  const auto stored = api.get(client, policy);
  if (stored) return {};
  if (!stored.error().is_not_found()) return tl::unexpected<Error>(stored.error());
  return named.error(fmt::format("the policy {} is not found, here or in the cluster", quote(policy.name)));
}

std::string first_difference(const Manifest& manifest, const Value& stored, const std::optional<Value>& schema) {
  return compare(manifest, stored, schema).text;
}

std::string dropped_field(const Manifest& manifest, const Value& stored) {
  const Difference difference = compare(manifest, stored, {});
  return difference.is_missing ? difference.text : "";
}

std::string first_difference(const std::vector<Manifest>& manifests, const RuleVersion& rule_version) {
  for (const Manifest& manifest : manifests) {
    const auto kind = rule_kind_of(manifest);
    const auto is = [&](const Rule& rule) { return kind == rule.id.kind && name_of(manifest.object) == rule.id.name; };
    std::string difference;
    if (is(rule_version.rule)) difference = first_difference(manifest, rule_version.rule.object);
    if (rule_version.policy && is(*rule_version.policy))
      difference = first_difference(manifest, rule_version.policy->object);
    if (rule_version.policy && !kind) difference = difference_in_parameters(manifest, rule_version);
    if (!difference.empty()) return difference;
  }
  return "";
}

}  // namespace inforce::admission
