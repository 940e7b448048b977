#include "base/document/json_tree.h"

#include "base/document/json_text.h"

namespace inforce {

nlohmann::json to_tree(const Value& value) {
  nlohmann::json tree;
  switch (value.kind) {
    case Value::Kind::kNull:
      break;
    case Value::Kind::kBool:
      tree = value.is_true();
      break;
    case Value::Kind::kNumber:
      tree = parse_tree(value.text);
      break;
    case Value::Kind::kString:
      tree = value.text;
      break;
    case Value::Kind::kList:
      tree = nlohmann::json::array();
      for (const Value& child : value.children) tree.push_back(to_tree(child));
      break;
    case Value::Kind::kMap:
      tree = nlohmann::json::object();
      for (const Value& child : value.children) tree[child.key] = to_tree(child);
      break;
  }
  return tree;
}

Value to_value(const nlohmann::json& tree) {
  if (tree.is_null()) return {};
  if (tree.is_string()) return {.kind = Value::Kind::kString, .text = tree.get<std::string>()};
  if (tree.is_primitive())
    return {.kind = tree.is_boolean() ? Value::Kind::kBool : Value::Kind::kNumber, .text = compact(tree)};
  Value value{.kind = tree.is_array() ? Value::Kind::kList : Value::Kind::kMap};
  for (const auto& [key, child] : tree.items()) {
    value.children.push_back(to_value(child));
    if (tree.is_object()) value.children.back().key = key;
  }
  return value;
}

}  // namespace inforce
