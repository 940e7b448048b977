#include "areas/admission/barrier/release/declared.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "areas/admission/barrier/release/additions.h"
#include "areas/admission/barrier/release/namespace_labels.h"
#include "base/quantity.h"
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
      const bool is_empty_list = declared.kind == Kind::kList && declared.children.empty();
      return !declared.is_set() || is_empty_list || (is_blank(declared) && !is_free_form(path))
                 ? Difference{}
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
    if (are_equal(path, declared.text, stored.text)) return {};
    if (path.ends_with(".caBundle"))
      return differs("differs in the stored object; a chart that makes a new one each time needs `helm get manifest`");
    const bool may_be_secret = !rule_name_of(declared_, "") || path.ends_with(".url");
    return differs(may_be_secret ? "differs in the stored object"
                                 : fmt::format("is {} here, and {} in the stored object", quote(declared.text),
                                               quote(stored.text)));
  }

 private:
  [[nodiscard]] bool are_equal(const std::string& path, const std::string& declared, const std::string& stored) const {
    if (path.ends_with(".caBundle")) return base64_decode(declared) == base64_decode(stored);
    return is_among(declared_.kind(), {"ResourceQuota", "LimitRange"}) ? are_same_amount(declared, stored)
                                                                       : declared == stored;
  }

  // There an empty value is a value, and no key has a default.
  [[nodiscard]] bool is_free_form(const std::string& path) const {
    return contains(path, ".matchLabels.") || path.starts_with("metadata.labels.") ||
           (!allows_more_ && !rule_kind_of(declared_));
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

// As the server does: a container's default limit is its maximum, and its default request that limit, or its minimum.
void fill_in_limit_range(Value& limits) {
  for (Value& limit : limits.children) {
    if (limit["type"].text != "Container") continue;
    for (const auto& [to, from] : {std::pair<std::string_view, std::string_view>("default", "max"),
                                   {"defaultRequest", "default"},
                                   {"defaultRequest", "min"}}) {
      const Value source = limit[from];
      for (const Value& amount : source.children) {
        if (!limit[to][amount.key].is_set()) limit.ensure(to).set(amount.key, amount);
      }
    }
  }
}

Manifest as_it_would_be_stored(Manifest manifest, const std::optional<Value>& schema) {
  if (manifest.kind() == "LimitRange") fill_in_limit_range(manifest.object.ensure("spec").ensure("limits"));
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
  const DeclaredComparison comparison(
      declared, !kind && !schema && !is_among(declared.kind(), {"ConfigMap", "Secret", "ResourceQuota", "LimitRange"}));
  if (declared.kind() == "Namespace") {
    return comparison.of_field("metadata.labels", declared.object["metadata"]["labels"], stored["metadata"]["labels"],
                               declared.object.line);
  }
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
  const Parameters& parameters = rule_version.parameters;
  const std::string& namespace_name = manifest.object["metadata"]["namespace"].text;
  const auto is_elsewhere = [&](const std::string& other) {
    return !namespace_name.empty() && !other.empty() && other != namespace_name;
  };
  if (parameters.are_unread || manifest.kind() != rule_version.policy->spec()["paramKind"]["kind"].text ||
      !reference.is_set() || !refers_to(reference, manifest.object) || is_elsewhere(reference["namespace"].text) ||
      is_elsewhere(parameters.namespace_name))
    return "";
  std::string difference = fmt::format("{}: these parameters are not stored yet", manifest.where());
  for (const Value& stored : parameters.objects) {
    if (!difference.empty() && name_of(stored) == name_of(manifest.object) &&
        !is_elsewhere(stored["metadata"]["namespace"].text))
      difference = first_difference(manifest, stored, parameters.schema);
  }
  return difference;
}

}  // namespace

bool is_left_open(const Value& ca_bundle) { return trim(base64_decode(ca_bundle.text).value_or("?")).empty(); }

std::optional<RuleKind> rule_kind_of(const Manifest& manifest) {
  const auto kind =
      manifest.api_version().starts_with(fmt::format("{}/", kGroup)) ? parse_rule_kind(manifest.kind()) : std::nullopt;
  return kind && !is_built_in(*kind) ? kind : std::nullopt;
}

std::optional<RuleName> rule_name_of(const Manifest& manifest, const std::string& default_namespace) {
  auto kind = rule_kind_of(manifest);
  for (const RuleKind built_in : kBuiltInKinds) {
    if (manifest.api_version() == "v1" && manifest.kind() == kind_name(built_in)) kind = built_in;
  }
  if (!kind) return std::nullopt;
  RuleName name{*kind, name_of(manifest.object)};
  const std::string& own = manifest.object["metadata"]["namespace"].text;
  if (is_namespaced(*kind)) name.namespace_name = own.empty() ? default_namespace : own;
  return name;
}

std::string first_difference(const Manifest& manifest, const Value& stored, const std::optional<Value>& schema) {
  return compare(manifest, stored, schema).text;
}

std::string dropped_field(const Manifest& manifest, const Value& stored) {
  const Difference difference = compare(manifest, stored, {});
  return difference.is_missing ? difference.text : "";
}

void hold_against(const std::vector<Manifest>& manifests, const std::string& default_namespace,
                  RuleVersion& rule_version) {
  for (const Manifest& manifest : manifests) {
    const auto is = [&](const Rule& rule) {
      return name_of(manifest.object) == rule.id.name && rule_name_of(manifest, default_namespace) == rule.id;
    };
    std::string difference;
    if (is(rule_version.rule)) {
      Amended amended = with_additions(manifest.object, rule_version.rule.object);
      difference = first_difference({manifest.file, std::move(amended.object)}, rule_version.rule.object);
      rule_version.additions = std::move(amended.additions);
      rule_version.is_declared = true;
      if (rule_version.kind() == RuleKind::kNamespace) {
        const ExtraLabels extra = extra_labels(manifests, manifest, rule_version.rule.object);
        rule_version.additions = extra.additions;
        if (difference.empty()) difference = extra.left_over;
      }
    } else if (rule_version.policy) {
      difference = is(*rule_version.policy) ? first_difference(manifest, rule_version.policy->object)
                                            : difference_in_parameters(manifest, rule_version);
    }
    if (rule_version.why_not_stored.empty()) rule_version.why_not_stored = std::move(difference);
  }
}

}  // namespace inforce::admission
