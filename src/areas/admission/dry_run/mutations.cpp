#include "areas/admission/dry_run/mutations.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "base/quantity.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::admission {
namespace {

using Kind = Value::Kind;
using Path = std::vector<Mutation::Step>;

// Patterns for Change::text: what the default admission plugins and the storage strategies add.
constexpr std::array kBuiltIn{"metadata.*.kubernetes.io/*",
                              "metadata.finalizers*\"kubernetes.io/*",
                              "metadata.annotations.deprecated.*",
                              "spec.tolerations*\"node.kubernetes.io/*",
                              "spec.priority*",
                              "spec.preemptionPolicy",
                              "spec.serviceAccount*",
                              "spec.imagePullSecrets*",
                              "spec.*\"kube-api-access-*",
                              "spec.*-token-*",
                              "spec.overhead.*",
                              "spec.nodeSelector.*",
                              "spec.resources.*",
                              "spec.*.appArmorProfile.*",
                              "spec.*.labelSelector.*",
                              "spec.finalizers*",
                              "spec.storageClassName",
                              "spec.ingressClassName",
                              "spec.clusterIP*",
                              "spec.ipFamil*",
                              "spec.*[nN]odePort*",
                              "spec.selector.*",
                              "spec.template.metadata.labels.*controller-uid",
                              "spec.template.metadata.labels.*job-name",
                              "spec.taints*",
                              "spec.username",
                              "spec.uid",
                              "spec.groups*",
                              "spec.extra.*"};

bool is_scalar(const Value& node) { return node.kind != Kind::kMap && node.kind != Kind::kList; }

// The fields that the server saw before admission, defaults included, with the elements of each list run together.
struct Known {
  std::map<std::string, Known> fields;

  void add(const Value& managed) {
    for (const Value& field : managed.children)
      (field.key.starts_with("f:") ? fields[field.key.substr(2)] : *this).add(field);
  }
  [[nodiscard]] const Known* find(const std::string& key) const {
    const auto found = fields.find(key);
    return found == fields.end() ? nullptr : &found->second;
  }
};

class ChangeFinder {
 public:
  std::vector<Mutation> changes;

  // `known` is null below a field that admission added.
  void compare_field(const std::string& key, const Value& reply, const Value& sent, const Known* parent) {
    const Known* known = parent != nullptr ? parent->find(key) : nullptr;
    // Of an atomic value the server lists no parts, so a default inside it looks like an addition. These two are
    // listed the same way when they are empty.
    const bool is_in_an_atom = parent != nullptr && parent->fields.empty() && !path_.empty() &&
                               path_.back() != "securityContext" && path_.back() != "resources";
    path_.emplace_back(key);
    const std::size_t first = changes.size();
    if (reply.is_set()) {
      if (sent.is_set() || known == nullptr || !is_scalar(reply)) compare(reply, sent, is_in_an_atom ? parent : known);
    } else if (!is_blank(sent) && known != nullptr) {
      note(sent, true);
    }
    if (is_in_an_atom && !sent.is_set()) {
      for (Mutation& change : std::span(changes).subspan(first)) change.may_be_built_in = true;
    }
    path_.pop_back();
  }

 private:
  void compare(const Value& reply, const Value& sent, const Known* known) {
    if (reply.kind == Kind::kMap) {
      for (const Value& field : reply.children) compare_field(field.key, field, sent[field.key], known);
      for (const Value& field : sent.children) {
        if (reply.find(field.key) == nullptr) compare_field(field.key, Value{}, field, known);
      }
    } else if (reply.kind == Kind::kList) {
      // A whole list that the server knew of, and that was not sent, is a default.
      if (sent.is_set() || known == nullptr) compare_lists(reply, sent, known);
    } else if (!sent.is_set()) {
      note(reply, false);
    } else if (!are_same_amount(reply.text, sent.text)) {
      changes.push_back({path_, to_json(reply)});
    }
  }

  static const Value* counterpart(const Value& element, std::size_t index, const Value& list) {
    const Value& identity = is_scalar(element) ? element : element["name"];
    if (!identity.is_set()) return index < list.children.size() ? &list.children[index] : nullptr;
    const auto is_it = [&](const Value& other) {
      return (is_scalar(other) ? other : other["name"]).text == identity.text;
    };
    if (index < list.children.size() && is_it(list.children[index])) return &list.children[index];
    const auto found = std::ranges::find_if(list.children, is_it);
    return found == list.children.end() ? nullptr : &*found;
  }

  void compare_lists(const Value& reply, const Value& sent, const Known* known) {
    path_.emplace_back();
    for (std::size_t index = 0; index < reply.children.size(); ++index) {
      const Value* before = counterpart(reply.children[index], index, sent);
      before != nullptr ? compare(reply.children[index], *before, known) : note(reply.children[index], false);
    }
    for (std::size_t index = 0; index < sent.children.size(); ++index) {
      if (counterpart(sent.children[index], index, reply) == nullptr) note(sent.children[index], true);
    }
    path_.pop_back();
  }

  // In a list, one telling value stands for the whole subtree.
  void note(const Value& subtree, bool is_removal) {
    Mutation change{.path = path_, .is_removal = is_removal};
    if (std::ranges::find(path_, Mutation::Step()) != path_.end()) {
      const Value* leaf = &subtree;
      while (!is_scalar(*leaf) && !leaf->children.empty()) {
        const Value* name = leaf->find("name");
        change.path.push_back(leaf->kind == Kind::kList ? Mutation::Step()
                                                        : (name != nullptr ? name : leaf->children.data())->key);
        leaf = name != nullptr ? name : leaf->children.data();
      }
      if (is_scalar(*leaf)) change.value = to_json(*leaf);
    }
    changes.push_back(std::move(change));
  }

  Path path_;
};

std::string condition_on(const std::string& holder, const Mutation& change, std::size_t depth) {
  if (depth == change.path.size()) return change.value ? fmt::format("{} == {}", holder, *change.value) : "true";
  if (!change.path[depth]) {
    const std::string element = fmt::format("e{}", depth);
    return fmt::format("{}.exists({}, {})", holder, element, condition_on(element, change, depth + 1));
  }
  const std::string key = to_json(Value{.kind = Kind::kString, .text = *change.path[depth]});
  return fmt::format("{} in {} && {}", key, holder,
                     condition_on(fmt::format("{}[{}]", holder, key), change, depth + 1));
}

}  // namespace

std::string Mutation::text() const {
  std::string out;
  for (const Step& step : path) out += !step ? "[]" : out.empty() ? *step : "." + *step;
  // A Secret's values are not for showing, and outside lists the path says enough.
  if (value && std::ranges::find(path, Mutation::Step()) != path.end()) out += "=" + *value;
  return is_removal ? out + " (removed)" : out;
}

std::string Mutation::as_condition() const {
  return fmt::format("{}({})", is_removal ? "!" : "", condition_on("object", *this, 0));
}

std::optional<Selector::Requirement> Mutation::as_requirement() const {
  if (path.size() != 3 || path[0] != "metadata" || path[1] != "labels" || !path[2]) return std::nullopt;
  using Operator = Selector::Operator;
  if (!value) return Selector::Requirement{*path[2], is_removal ? Operator::kAbsent : Operator::kExists, {}};
  return Selector::Requirement{*path[2], Operator::kIn, {std::string(between(*value, "\"", "\""))}};
}

bool is_like_a_built_in(const std::string& text) {
  return std::ranges::any_of(kBuiltIn, [&](const char* pattern) { return fnmatch(pattern, text.c_str(), 0) == 0; });
}

std::vector<Mutation> changes_in(const Value& reply, const Value& sent) {
  Known known;
  for (const Value& entry : reply["metadata"]["managedFields"].children) known.add(entry["fieldsV1"]);
  // An empty map would pass for an atomic value.
  known.fields["metadata"].fields["name"];

  const auto authored_part = [](Value object) {
    for (const char* key : {"apiVersion", "kind", "status"}) object.erase(key);
    std::erase_if(object.ensure("metadata").children, [](const Value& field) {
      return !is_among(field.key, {"labels", "annotations", "finalizers", "ownerReferences"});
    });
    return object;
  };
  ChangeFinder comparison;
  const Value after = authored_part(reply);
  const Value before = authored_part(sent);
  for (const Value& field : after.children) comparison.compare_field(field.key, field, before[field.key], &known);

  const bool has_limit_range = reply["metadata"]["annotations"]["kubernetes.io/limit-ranger"].is_set();
  const bool defaults_are_known = reply["metadata"]["managedFields"].is_set() || after.children.size() == 1;
  for (Mutation& change : comparison.changes) {
    const std::string text = change.text();
    change.may_be_built_in = change.may_be_built_in || (!defaults_are_known && !text.starts_with("metadata.")) ||
                             (has_limit_range && contains(text, ".resources.")) || is_like_a_built_in(text);
  }
  std::ranges::stable_sort(comparison.changes, {}, &Mutation::may_be_built_in);
  return std::move(comparison.changes);
}

}  // namespace inforce::admission
