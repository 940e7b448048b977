#include "areas/admission/audit/missed.h"

#include <algorithm>

#include "areas/admission/dry_run/mutations.h"
#include "base/quantity.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

using Kind = Value::Kind;

constexpr std::ptrdiff_t kDigitsOfAStamp = 4;

// The parts of managedFields that stand for one field. The server fills those in before admission, so what a mutation
// has added has none.
class Authors {
 public:
  explicit Authors(const Value& managed_fields) {
    for (const Value& entry : managed_fields.children) nodes_.push_back(&entry["fieldsV1"]);
    if (nodes_.empty()) nodes_.push_back(&managed_fields);
  }

  [[nodiscard]] bool is_empty() const { return nodes_.empty(); }
  [[nodiscard]] Authors of_field(const std::string& name) const {
    return below([key = "f:" + name](const std::string& one) { return one == key; });
  }
  [[nodiscard]] Authors of_element(const std::string& name) const {
    return below([part = fmt::format(R"("name":"{}")", name)](const std::string& one) { return contains(one, part); });
  }

 private:
  Authors() = default;

  template <class Test>
  Authors below(const Test& is_it) const {
    Authors found;
    for (const Value* node : nodes_) {
      if (node->children.empty()) found.nodes_.push_back(node);  // it stands for all within it
      for (const Value& child : node->children) {
        if (is_it(child.key)) found.nodes_.push_back(&child);
      }
    }
    return found;
  }

  std::vector<const Value*> nodes_;
};

bool holds_nothing(const Value& value) {
  return (value.kind == Kind::kMap || value.kind == Kind::kList) ? std::ranges::all_of(value.children, holds_nothing)
                                                                 : !value.is_set();
}

bool has_equal(const Value& list, const Value& element) {
  const std::string json = to_json(element);
  return std::ranges::any_of(list.children, [&](const Value& other) { return to_json(other) == json; });
}

class MissedFinder {
 public:
  std::vector<Missed> missed;

  void compare(const std::string& path, const Value& sent, const Value& reply, const Authors& authors) {
    if (sent.is_set() && authors.is_empty()) return;
    if (reply.kind == Kind::kMap) {
      compare_maps(path, sent, reply, authors);
    } else if (reply.kind == Kind::kList) {
      compare_lists(path, sent, reply, authors);
    } else if (!reply.is_set() || !sent.is_set()) {
      if (!holds_nothing(reply) || !holds_nothing(sent))
        missed.push_back({reply.is_set() ? path : path + " (removed)"});
    } else if (!are_same_amount(sent.text, reply.text) && !may_be_a_stamp(path, reply.text) &&
               !repeats_itself(sent.text, reply.text)) {
      missed.push_back({path, reply.text});
    }
  }

  void compare_maps(const std::string& path, const Value& sent, const Value& reply, const Authors& authors) {
    for (const Value* side : {&reply, &sent}) {
      for (const Value& field : side->children) {
        if (side == &sent && reply.find(field.key) != nullptr) continue;
        if (path.empty() && is_among(field.key, {"apiVersion", "kind"})) continue;
        if (path == "metadata" && !is_among(field.key, {"labels", "annotations", "finalizers"})) continue;
        compare(path.empty() ? field.key : path + "." + field.key, sent[field.key], reply[field.key],
                authors.of_field(field.key));
      }
    }
  }

 private:
  // A time is the same in two calls, and yet not what the object got.
  static bool may_be_a_stamp(const std::string& path, const std::string& value) {
    return (contains(path, "metadata.") || contains(path, ".env[")) &&
           std::ranges::count_if(value, is_digit) >= kDigitsOfAStamp;
  }

  // As a rule does that puts a mirror before every image.
  static bool repeats_itself(std::string_view sent, std::string_view reply) {
    const std::size_t added = reply.size() - std::min(sent.size(), reply.size());
    return added > 0 && ((reply.ends_with(sent) && sent.starts_with(reply.substr(0, added))) ||
                         (reply.starts_with(sent) && sent.ends_with(reply.substr(sent.size()))));
  }

  static std::string path_of_element(const std::string& list, const Value& element) {
    std::string name = element[list.ends_with(".tolerations") ? "key" : "name"].text;
    if (list.ends_with(".finalizers")) name = element.text;
    return name.empty() ? list + "[]" : fmt::format("{}[\"{}\"]", list, name);
  }

  void compare_lists(const std::string& path, const Value& sent, const Value& reply, const Authors& authors) {
    for (std::size_t index = 0; index < reply.children.size(); ++index) {
      const Value& element = reply.children[index];
      if (has_equal(sent, element)) continue;
      const std::string& name = element["name"].text;
      const auto namesake =
          std::ranges::find_if(sent.children, [&](const Value& other) { return other["name"].text == name; });
      if (!name.empty() && namesake != sent.children.end()) {
        compare(path_of_element(path, element), *namesake, element, authors.of_element(name));
      } else if (name.empty() && sent.children.size() == reply.children.size()) {
        compare(path_of_element(path, element), sent.children[index], element, authors);
      } else {
        missed.push_back({path_of_element(path, element)});
      }
    }
    for (const Value& element : sent.children) {
      const std::string& name = element["name"].text;
      const bool stays =
          std::ranges::any_of(reply.children, [&](const Value& other) { return other["name"].text == name; });
      if (!name.empty() && !stays && !authors.of_element(name).is_empty())
        missed.push_back({path_of_element(path, element) + " (removed)"});
    }
  }
};

}  // namespace

std::vector<Missed> missed_mutations(const Value& sent, const Value& reply, const Value& managed_fields) {
  MissedFinder finder;
  finder.compare_maps("", sent, reply, Authors(managed_fields));
  const auto defaults_in = [](const Value& object) {
    return object["metadata"]["annotations"]["kubernetes.io/limit-ranger"].text;
  };
  // A vertical autoscaler gives each new pod its recommendation of the day.
  const bool is_autoscaled = reply["metadata"]["annotations"]["vpaUpdates"].is_set() &&
                             sent["metadata"]["annotations"]["vpaObservedContainers"].is_set();
  const bool has_new_amounts = is_autoscaled || defaults_in(reply) != defaults_in(sent);
  std::erase_if(finder.missed, [&](const Missed& one) {
    if (one.field.starts_with("spec.nodeSelector")) return sent["spec"]["runtimeClassName"].is_set();
    return is_like_a_built_in(one.field) ||
           (has_new_amounts && (contains(one.field, ".resources.") || one.field.ends_with(".vpaUpdates")));
  });
  // A sidecar says more than the annotations that come with it.
  std::ranges::stable_partition(finder.missed, [](const Missed& one) { return !one.field.starts_with("metadata."); });
  return std::move(finder.missed);
}

}  // namespace inforce::admission
