#include "areas/gc/policy/differences.h"

namespace inforce::gc {
namespace {

// Rules and cgroups go by their names, so that moving one changes no field.
void flatten(const Json& value, const std::string& path, Json& fields) {
  const bool is_named_list = value.is_array() && (path == "retention" || path == "memory.reclaim");
  if (!value.is_object() && !is_named_list) {
    fields[path] = value;
    return;
  }
  for (const auto& entry : value.items()) {
    const std::string name = text_of(at(entry.value(), path == "retention" ? "name" : "cgroup"));
    flatten(entry.value(),
            is_named_list ? fmt::format("{}[{}]", path, name) : path + (path.empty() ? "" : ".") + entry.key(), fields);
  }
}

}  // namespace

void add_changed_fields(const Json& desired, const Json& installed, std::vector<Difference>& drift) {
  Json ours = Json::object();
  Json theirs = Json::object();
  flatten(desired, "", ours);
  flatten(installed, "", theirs);
  Json all = ours;
  all.update(theirs);
  for (const auto& entry : all.items()) {
    const std::string& field = entry.key();
    const std::string rule = field.starts_with("retention[") ? field.substr(0, field.find(']') + 1) : "";
    if (!rule.empty() && ours.contains(rule + ".name") != theirs.contains(rule + ".name")) {
      if (field == rule + ".name")
        drift.push_back({.type = ours.contains(field) ? "rule-added" : "rule-removed", .field = rule});
    } else if (at(ours, field.c_str()) != at(theirs, field.c_str())) {
      drift.push_back({.type = "field-changed",
                       .field = field,
                       .desired = std::make_optional(at(ours, field.c_str())),
                       .installed = std::make_optional(at(theirs, field.c_str()))});
    }
  }
}

}  // namespace inforce::gc
