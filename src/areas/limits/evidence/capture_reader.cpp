#include <algorithm>

#include "areas/limits/evidence/capture.h"
#include "base/text.h"
#include "kube/api/pod/pod_json.h"

namespace inforce::limits {
namespace {

template <class Enum, std::size_t kCount>
Result<Enum> read_name(const Field& field, const std::array<std::string_view, kCount>& names) {
  const std::string name = TRY(field.required_text());
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return field.error(fmt::format("{} is not one of its values", quote(name)));
  return static_cast<Enum>(found - names.begin());
}

Result<std::optional<std::int64_t>> read_size(const Field& field) {
  const auto value = TRY(field.integer());
  if (value && *value < 0) return field.error("must not be negative");
  return value;
}

Result<Reading> read_reading(const Field& field) {
  if (!field.is_set()) return Reading{};
  Reading reading;
  if (const auto value = TRY(read_size(field["value"]))) {
    reading = Reading::of(*value);
  } else {
    reading = TRY(field["unlimited"].boolean()) ? Reading::unlimited()
                                                : Reading::broken(TRY(field["problem"].required_text()));
  }
  reading.is_from_child = TRY(field["fromChild"].boolean());
  return reading;
}

Result<Cgroup> read_cgroup(const Field& field) {
  Cgroup cgroup;
  cgroup.path = TRY(field["path"].text());
  cgroup.pod_uid = TRY(field["pod"].text());
  cgroup.container_id = TRY(field["container"].text());
  for (const Knob knob : kKnobs) cgroup[knob] = TRY(read_reading(field[kKnobKeys.at(static_cast<std::size_t>(knob))]));
  cgroup.is_empty = TRY(field["empty"].boolean());
  cgroup.is_declared_limited = TRY(field["declaredLimited"].boolean());
  return cgroup;
}

Result<NodeCgroups> read_kernel(const Field& field) {
  NodeCgroups node;
  node.source = TRY(read_name<NodeCgroups::Source>(field["source"], kSourceNames));
  const std::int64_t version = TRY(read_size(field["cgroupVersion"])).value_or(0);
  if (version > 2) return field["cgroupVersion"].error("must be 0, 1 or 2");
  node.version = static_cast<int>(version);
  node.cpu_folder = TRY(field["cpuFolder"].text());
  node.memory_capacity = TRY(read_size(field["memoryCapacity"]));
  node.swap_capacity = TRY(read_size(field["swapCapacity"]));
  node.gap = TRY(field["gap"].text());
  for (const Field& entry : TRY(field["cgroups"].list())) {
    TRY(entry["path"].required_text());
    node.cgroups.push_back(TRY(read_cgroup(entry)));
  }
  for (const Field& entry : TRY(field["ancestors"].list())) node.ancestors.push_back(TRY(read_cgroup(entry)));
  return node;
}

Result<Observation> read_observation(const std::string& file, const Value& item) {
  const Field field(file, item);
  Observation observation;
  observation.node = TRY(field["node"].text());
  const auto time = parse_time(TRY(field["time"].text()));
  if (!time) return field["time"].error("expected an RFC 3339 time");
  observation.time = *time;
  if (field["kernel"].is_set()) {
    observation.cgroups = std::make_shared<NodeCgroups>(TRY(read_kernel(field["kernel"])));
  } else {
    observation.gap.cause = TRY(read_name<Gap::Cause>(field["gap"]["cause"], kGapNames));
    observation.gap.reason = TRY(field["gap"]["reason"].text());
    observation.gap.namespace_name = TRY(field["gap"]["namespace"].text());
  }
  if (field["kubelet"].is_set()) observation.kubelet = TRY(read_kubelet_config(field["kubelet"]));
  observation.orphans = TRY(field["orphans"].text_list());
  for (const Field& pod : TRY(field["pods"].list())) {
    std::string json = to_json(*pod.node());
    observation.pods.push_back(TRY(parse_pod(JsonView(json), {true, file, pod.node()->line})));
  }
  return observation;
}

Status check_schema(const Field& root) {
  const std::string schema = root["schema"].text().value_or("");
  if (schema == kCaptureSchema) return {};
  if (!schema.starts_with("inforce.capture/"))
    return root.error("not a capture; `inforce limits capture FILE` makes one");
  return root["schema"].error(
      fmt::format("this inforce reads {}, and the capture is {}", kCaptureSchema, quote(schema)));
}

}  // namespace

Status read_capture(TextReader& input, const ObservationSink& sink) {
  bool has_document = false;
  const auto on_item = [&](const Value& item, const Value& document) -> Result<bool> {
    if (!check_schema(Field(input.name(), document))) return false;  // a tool may have sorted the keys
    sink(TRY(read_observation(input.name(), item)));
    return true;
  };
  const auto on_document = [&](Value&& document) -> Status {
    has_document = true;
    const Field root(input.name(), document);
    TRY(check_schema(root));
    for (const Field& item : TRY(root["items"].list())) sink(TRY(read_observation(input.name(), *item.node())));
    return {};
  };
  TRY(read_documents(input, {.on_document = on_document, .on_item = on_item}));
  if (!has_document) return fail("{}: is empty", input.name());
  return {};
}

}  // namespace inforce::limits
