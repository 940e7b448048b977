#include "areas/admission/barrier/release/additions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "areas/admission/rules/rules.h"
#include "base/document/json_tree.h"
#include "base/text.h"
#include "kube/api/object.h"
#include "kube/client/collection.h"

namespace inforce::admission {
namespace {

constexpr std::string_view kLastApplied = "inforce.dev/last-applied";
constexpr std::string_view kLastAppliedByKubectl = "kubectl.kubernetes.io/last-applied-configuration";
constexpr std::array kAddableFields{"namespaceSelector", "objectSelector", "matchConditions", "rules"};

// Of an entry of matchLabels, matchExpressions or matchConditions.
std::string spelling_of(const Value& item) {
  if (item.kind != Value::Kind::kMap) return fmt::format("{}={}", item.key, item.text);
  if (item["name"].is_set()) return item["name"].text;
  const auto values = item["values"].texts();
  return fmt::format("{} {}{}", item["key"].text, item["operator"].text,
                     values.empty() ? "" : fmt::format(" [{}]", fmt::join(values, ", ")));
}

bool has_item(const Value& items, const Value& item) {
  return std::ranges::any_of(items.children, [&](const Value& one) { return spelling_of(one) == spelling_of(item); });
}

bool is_added_by_aks(const Value& expression) {
  return is_among(spelling_of(expression),
                  {"control-plane NotIn [true]", "kubernetes.azure.com/managedby NotIn [aks]"});
}

std::string describe_addition(const Value& webhook, std::string_view field, const Value& item) {
  return fmt::format("webhook \"{}\" is narrowed by an addition to its {}: {}", webhook["name"].text, field,
                     spelling_of(item));
}

// In managedFields, of a list's element that goes by its name.
std::string key_of(const Value& element) { return fmt::format(R"(k:{{"name":"{}"}})", element["name"].text); }

class WebhookAmender {
 public:
  WebhookAmender(const Value& configuration, const Value& stored, const std::vector<Value>& earlier_files,
                 std::vector<std::string>& additions)
      : configuration_(configuration), stored_(stored), additions_(additions) {
    for (const Value& file : earlier_files) earlier_.push_back(&webhook_named(file, stored["name"].text));
  }

  void amend(Value& declared) {
    for (const char* selector : {"namespaceSelector", "objectSelector"}) {
      for (const char* part : {"matchExpressions", "matchLabels"}) add_items(declared, selector, part);
    }
    add_items(declared, "matchConditions", "");
    const auto had_rules = [](const Value* earlier) { return !is_blank((*earlier)["rules"]); };
    if (is_blank(declared["rules"]) && !is_blank(stored_["rules"]) && is_kept_by_a_controller({"f:rules"}) &&
        std::ranges::none_of(earlier_, had_rules)) {
      declared.set("rules", stored_["rules"]);
      note("has its rules from a controller");
    }
    const Value& path = stored_["clientConfig"]["service"]["path"];
    const Value& service = declared["clientConfig"]["service"];
    if (service.is_set() && !service["path"].is_set() && path.is_set() &&
        is_kept_by_a_controller({"f:clientConfig", "f:service", "f:path"})) {
      declared.ensure("clientConfig").ensure("service").set("path", path);
      note("has its Service's path from a controller");
    }
    // As istiod does, once it is up.
    if (declared["failurePolicy"].text == "Ignore" && stored_["failurePolicy"].text == "Fail" &&
        is_kept_by_a_controller({"f:failurePolicy"})) {
      declared.set("failurePolicy", std::string("Fail"));
      note("was switched to failurePolicy: Fail by a controller");
    }
  }

 private:
  void note(std::string_view text) {
    additions_.push_back(fmt::format("webhook \"{}\" {}", stored_["name"].text, text));
  }

  // Whether a manager of what lies at that path in managedFields passes the test, which also gets all that it manages
  // of this webhook.
  template <class Test>
  bool has_manager(const std::vector<std::string>& path, const Test& test) const {
    return std::ranges::any_of(configuration_["metadata"]["managedFields"].children, [&](const Value& entry) {
      const Value& fields = entry["fieldsV1"]["f:webhooks"][key_of(stored_)];
      const Value* part = &fields;
      for (const std::string& key : path) part = &(*part)[key];
      return part->is_set() && test(entry["manager"].text, fields);
    });
  }

  // Whoever has written a webhook's required fields is its author, and no controller.
  [[nodiscard]] bool is_kept_by_a_controller(const std::vector<std::string>& path) const {
    return has_manager(path, [](const std::string& manager, const Value& fields) {
      return !applies_files(manager) && !manager.starts_with("kubectl") && fields.find("f:sideEffects") == nullptr;
    });
  }

  // The server keeps a manager for each condition, but one for a whole selector: the last to change that seems to have
  // written all of it.
  [[nodiscard]] bool may_be_an_addition(const std::string& field, const Value& item) const {
    if (field == "matchConditions") return is_kept_by_a_controller({"f:" + field, key_of(item)});
    const bool has_record = configuration_["metadata"]["annotations"][kLastApplied].is_set();
    if (has_record &&
        has_manager({"f:" + field}, [](const std::string& manager, const Value&) { return manager == kFieldManager; }))
      return true;
    const bool is_edited_by_aks = std::ranges::any_of(stored_[field]["matchExpressions"].children, is_added_by_aks);
    return is_kept_by_a_controller({"f:" + field}) && (!earlier_.empty() || !is_edited_by_aks);
  }

  void add_items(Value& declared, const char* field, std::string_view part) {
    const auto items_of = [&](const Value& webhook) -> const Value& {
      return part.empty() ? webhook[field] : webhook[field][part];
    };
    const Value& own = items_of(declared);
    if (own.is_set() && own.kind != items_of(stored_).kind) return;
    Value merged{.kind = items_of(stored_).kind, .line = own.line};
    for (const Value& item : items_of(stored_).children) {
      const auto same = std::ranges::find(own.children, spelling_of(item), spelling_of);
      if (same != own.children.end()) {
        merged.children.push_back(*same);
        continue;
      }
      const bool was_declared =
          std::ranges::any_of(earlier_, [&](const Value* earlier) { return has_item(items_of(*earlier), item); });
      const bool is_replaced = !item.key.empty() && own.find(item.key) != nullptr;
      const bool is_added = is_added_by_aks(item) || (!was_declared && may_be_an_addition(field, item));
      if (is_replaced || !is_added) continue;
      merged.children.push_back(item);
      additions_.push_back(describe_addition(stored_, field, item));
    }
    for (const Value& item : own.children) {
      if (!has_item(merged, item)) merged.children.push_back(item);
    }
    if (merged.children.size() <= own.children.size()) return;
    part.empty() ? declared.set(field, std::move(merged)) : declared.ensure(field).set(part, std::move(merged));
  }

  const Value& configuration_;
  const Value& stored_;
  std::vector<const Value*> earlier_;
  std::vector<std::string>& additions_;
};

}  // namespace

bool applies_files(const std::string& manager) {
  return is_among(manager, {std::string(kFieldManager), "kubectl", "kubectl-client-side-apply", "helm",
                            "argocd-controller", "helm-controller", "kustomize-controller", "Terraform", "HashiCorp"});
}

Amended with_additions(Value declared, const Value& stored) {
  Amended amended{std::move(declared)};
  if (amended.object["webhooks"].kind != Value::Kind::kList) return amended;
  std::vector<Value> earlier_files;
  for (const std::string_view annotation : {kLastApplied, kLastAppliedByKubectl}) {
    if (auto file = parse_object(stored["metadata"]["annotations"][annotation].text))
      earlier_files.push_back(std::move(*file));
  }
  for (Value& webhook : amended.object.ensure("webhooks").children) {
    const Value& namesake = webhook_named(stored, webhook["name"].text);
    if (namesake.is_set()) WebhookAmender(stored, namesake, earlier_files, amended.additions).amend(webhook);
  }
  return amended;
}

std::vector<std::string> additions_of_clouds(const Value& stored) {
  std::vector<std::string> additions;
  for (const Value& webhook : stored["webhooks"].children) {
    for (const Value& expression : webhook["namespaceSelector"]["matchExpressions"].children) {
      if (is_added_by_aks(expression)) additions.push_back(describe_addition(webhook, "namespaceSelector", expression));
    }
  }
  return additions;
}

void record_as_applied(Value& object, const Value& declared) {
  nlohmann::json webhooks = nlohmann::json::array();
  for (const Value& webhook : declared["webhooks"].children) {
    nlohmann::json& entry = webhooks.emplace_back(nlohmann::json{{"name", webhook["name"].text}});
    for (const char* field : kAddableFields) {
      if (webhook[field].is_set()) entry[field] = to_tree(webhook[field]);
    }
  }
  object.ensure("metadata")
      .ensure("annotations")
      .set(kLastApplied, to_json(to_value({{"version", 1}, {"webhooks", webhooks}})));
}

}  // namespace inforce::admission
