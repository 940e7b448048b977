#include "kube/api/object.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "kube/api/json_reading.h"

namespace inforce {
namespace {

using simdjson::ondemand::json_type;

// An admission review holds its objects two levels down.
constexpr std::size_t kDeepest = kDeepestObject + 3;

json::Parser& parser() {
  static thread_local json::Parser shared;  // keeps its buffers from object to object
  return shared;
}

// These two return false if they had to leave out what is too deep.
bool fill(Value& node, json::LazyValue value, std::size_t depth);

template <class Object>
bool fill_map(Value& node, Object& object, std::size_t depth) {
  node.kind = Value::Kind::kMap;
  bool is_whole = true;
  for (simdjson::ondemand::field field : object.get_object()) {
    Value& child = node.children.emplace_back();
    child.key = field.unescaped_key().value();
    is_whole = fill(child, field.value(), depth + 1) && is_whole;
  }
  return is_whole;
}

bool fill(Value& node, json::LazyValue value, std::size_t depth) {
  if (depth > kDeepest) return false;
  bool is_whole = true;
  switch (value.type().value()) {
    case json_type::object:
      return fill_map(node, value, depth);
    case json_type::array:
      node.kind = Value::Kind::kList;
      for (const json::LazyValue element : value.get_array())
        is_whole = fill(node.children.emplace_back(), element, depth + 1) && is_whole;
      break;
    case json_type::string:
      node.kind = Value::Kind::kString;
      node.text = value.get_string().value();
      break;
    case json_type::number:
      node.kind = Value::Kind::kNumber;
      node.text = trim(value.raw_json_token());
      std::ignore = value.get_double().value();  // which checks it
      break;
    case json_type::boolean:
      node.kind = Value::Kind::kBool;
      node.text = value.get_bool().value() ? "true" : "false";
      break;
    default:
      break;
  }
  return is_whole;
}

Result<Value> parse(JsonView text, bool may_leave_out) {
  Value object;
  try {
    auto document = json::open(parser(), text);
    if (!fill_map(object, document, 1)) {
      if (!may_leave_out) return fail("the object can't be read: {}", too_deep());
      object.set(kUnreadable, too_deep());
    }
    if (document.current_location().error() != simdjson::OUT_OF_BOUNDS)
      return fail("more follows the object in the reply");
  } catch (const simdjson::simdjson_error&) {
    return fail("the reply is broken or cut-off JSON");
  }
  return object;
}

}  // namespace

std::string too_deep() { return fmt::format("it is nested more than {} levels deep", kDeepestObject); }

Result<Value> parse_object(JsonView text) { return parse(text, false); }
Result<Value> parse_object(std::string text) { return parse_object(JsonView(text)); }
Result<Value> parse_listed(JsonView text) { return parse(text, true); }

Result<Identity> parse_identity(JsonView text) {
  Identity identity;
  try {
    auto document = json::open(parser(), text);
    json::for_each_field(document["metadata"].value(), [&](std::string_view key, json::LazyValue& value) {
      if (key == "namespace") identity.namespace_name = value.get_string().value();
      if (key == "name") identity.name = value.get_string().value();
      if (key == "uid") identity.uid = value.get_string().value();
      if (key == "resourceVersion") identity.resource_version = value.get_string().value();
    });
  } catch (const simdjson::simdjson_error&) {
    return fail("the reply holds no Kubernetes object");
  }
  return identity;
}

Result<WatchEvent> parse_watch_event(JsonView line) {
  static constexpr std::array<std::string_view, 5> kTypes{"ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"};
  try {
    auto document = json::open(parser(), line);
    const auto* type = std::ranges::find(kTypes, document["type"].get_string().value());
    if (type == kTypes.end()) return fail("the watch sent an event of an unknown type");
    return WatchEvent{static_cast<WatchEvent::Type>(type - kTypes.begin()),
                      line.slice(document["object"].get_object().value().raw_json())};
  } catch (const simdjson::simdjson_error&) {
    return fail("the watch sent broken JSON");
  }
}

std::optional<Time> last_edit_of(const Value& object) {
  std::optional<Time> last;
  for (const Value& entry : object["metadata"]["managedFields"].children) {
    if (!entry["subresource"].is_set()) last = std::max(last, parse_time(entry["time"].text));
  }
  return last;
}

const Value& condition_of(const Value& object, std::string_view type) {
  static const Value none;
  const auto& all = object["status"]["conditions"].children;
  const auto found = std::ranges::find_if(all, [type](const Value& one) { return one["type"].text == type; });
  return found == all.end() ? none : *found;
}

std::optional<Time> last_status_write_of(const Value& object) {
  std::optional<Time> last;
  for (const Value& entry : object["metadata"]["managedFields"].children) {
    if (entry["subresource"].text == "status") last = std::max(last, parse_time(entry["time"].text));
  }
  return last;
}

bool is_blank(const Value& node) {
  if (node.kind == Value::Kind::kMap) return std::ranges::all_of(node.children, is_blank);
  if (node.kind == Value::Kind::kNumber) return node.text == "0";
  if (node.kind == Value::Kind::kBool) return node.text == "false";
  return node.text.empty() && node.children.empty();
}

std::string workload_of(std::string_view owner_kind, std::string_view owner_name, std::string_view template_hash) {
  if (owner_name.empty()) return "";
  if (owner_kind == "ReplicaSet" && !template_hash.empty() && owner_name.ends_with(fmt::format("-{}", template_hash)))
    return fmt::format("Deployment/{}", owner_name.substr(0, owner_name.size() - template_hash.size() - 1));
  return fmt::format("{}/{}", owner_kind, owner_name);
}

std::string workload_of(const Value& object) {
  const Value& metadata = object["metadata"];
  for (const Value& owner : metadata["ownerReferences"].children) {
    if (owner["controller"].is_true())
      return workload_of(owner["kind"].text, owner["name"].text, metadata["labels"]["pod-template-hash"].text);
  }
  return "";
}

}  // namespace inforce
