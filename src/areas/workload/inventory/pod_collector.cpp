#include "areas/workload/inventory/pod_collector.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "areas/workload/inventory/pod_status.h"
#include "base/text.h"
#include "kube/api/json_reading.h"
#include "kube/api/object.h"

namespace inforce::workload {
namespace {

using json::for_each_element;
using json::for_each_field;
using json::LazyValue;

constexpr std::size_t kRandomLetters = 5;

// It points into the pod's text.
struct ListedPod {
  std::string_view namespace_name;
  std::string_view name;
  std::string_view prefix;
  std::string_view revision;
  std::string_view created;
  std::string_view deleted;
  std::string_view labels = "{}";  // as JSON
  std::string_view owner_kind;
  std::string_view owner_name;
  std::string_view node;
  std::string spec;  // JSON of the fields that are judged, without what differs between a workload's pods
  PodStatus status;
};

std::string_view raw_json(LazyValue& value) {
  if (value.type() == simdjson::ondemand::json_type::string) return value.raw_json_token();
  const bool is_list = value.type() == simdjson::ondemand::json_type::array;
  return is_list ? value.get_array().value().raw_json().value() : value.get_object().value().raw_json().value();
}

void read_owner(LazyValue& object, ListedPod& pod) {
  std::string_view kind;
  std::string_view name;
  bool is_controller = false;
  for_each_field(object, [&](std::string_view key, LazyValue& value) {
    if (key == "kind") kind = value.get_string();
    if (key == "name") name = value.get_string();
    if (key == "controller") is_controller = value.get_bool();
  });
  // A node owns its static pods, which have nothing in common.
  if (is_controller && kind != "Node") std::tie(pod.owner_kind, pod.owner_name) = std::pair(kind, name);
}

void read_metadata(LazyValue& object, ListedPod& pod) {
  for_each_field(object, [&](std::string_view key, LazyValue& value) {
    if (key == "name") pod.name = value.get_string();
    if (key == "generateName") pod.prefix = value.get_string();
    if (key == "namespace") pod.namespace_name = value.get_string();
    if (key == "resourceVersion") pod.revision = value.get_string();
    if (key == "creationTimestamp") pod.created = value.get_string();
    if (key == "deletionTimestamp") pod.deleted = value.get_string();
    if (key == "labels") pod.labels = raw_json(value);
    if (key == "ownerReferences") for_each_element(value, [&](LazyValue& owner) { read_owner(owner, pod); });
  });
  if (!pod.name.starts_with(pod.prefix)) pod.prefix = "";
}

void append_without_token_name(std::string_view json, std::string& out) {
  static const std::string start = fmt::format(R"("name":"{})", kTokenVolume);
  for (std::size_t at = json.find(start); at != std::string_view::npos; at = json.find(start)) {
    out += json.substr(0, at + start.size());
    json.remove_prefix(at + start.size());
    if (json.find_first_of(R"("\)") == kRandomLetters) json.remove_prefix(kRandomLetters);
  }
  out += json;
}

void read_spec(LazyValue& object, ListedPod& pod) {
  for_each_field(object, [&](std::string_view key, LazyValue& value) {
    if (key == "nodeName") pod.node = value.get_string();
    if (std::ranges::find(PodSpec::kFields, key) == PodSpec::kFields.end()) return;
    const std::string_view json = raw_json(value);
    // Each of a DaemonSet's pods has an affinity to its own node.
    if (key == "affinity" && pod.owner_kind == "DaemonSet" && !contains(json, "podAntiAffinity")) return;
    pod.spec.append(pod.spec.empty() ? "\"" : ",\"").append(key).append("\":");
    append_without_token_name(json, pod.spec);
  });
}

void read_condition(LazyValue& object, PodStatus& status) {
  std::string_view type;
  PodCondition condition;
  for_each_field(object, [&](std::string_view key, LazyValue& value) {
    if (key == "type") type = value.get_string();
    if (key == "status") condition.status = value.get_string();
    if (key == "message") condition.message = value.get_string();
    if (key == "lastTransitionTime") condition.since = value.get_string();
  });
  if (type == "Ready") status.ready = condition;
  if (type == "PodScheduled") status.scheduled = condition;
}

void read_state(LazyValue& object, bool is_current, ContainerStatus& out) {
  for_each_field(object, [&](std::string_view state, LazyValue& details) {
    if (!is_current && (state != "terminated" || !out.ended.empty())) return;
    for_each_field(details, [&](std::string_view key, LazyValue& value) {
      if (state == "running" && key == "startedAt") out.started = value.get_string();
      if (key == "reason") (state == "waiting" ? out.waiting_reason : out.end_reason) = value.get_string();
      // That of a container that has ended is its own output, which may hold anything.
      if (state == "waiting" && key == "message") out.waiting_message = value.get_string();
      if (key == "finishedAt") out.ended = value.get_string();
      if (key == "exitCode") out.exit_code = value.get_int64();
    });
  });
}

void read_container_status(LazyValue& object, ContainerStatus& out) {
  for_each_field(object, [&](std::string_view key, LazyValue& value) {
    if (key == "name") out.name = value.get_string();
    if (key == "imageID") out.image_id = value.get_string();
    if (key == "restartCount") out.restarts = value.get_int64();
    if (key == "state" || key == "lastState") read_state(value, key == "state", out);
  });
}

void read_status(LazyValue& object, PodStatus& status) {
  for_each_field(object, [&](std::string_view key, LazyValue& value) {
    if (key == "phase") status.phase = value.get_string();
    if (key == "conditions") for_each_element(value, [&](LazyValue& entry) { read_condition(entry, status); });
    if (key == "containerStatuses" || key == "initContainerStatuses")
      for_each_element(value,
                       [&](LazyValue& entry) { read_container_status(entry, status.containers.emplace_back()); });
  });
  std::ranges::sort(status.containers, {}, &ContainerStatus::name);
}

// A vector that doubles would waste a third of all our memory.
template <class T>
void grow_a_little(std::vector<T>& list, std::size_t more) {
  if (list.size() + more > list.capacity()) list.reserve(list.size() + std::max(more, list.size() / 8));
}

}  // namespace

class PodCollector::Reader {
 public:
  explicit Reader(Inventory& inventory) : inventory_(inventory) {}

  Status add(JsonView json) {
    ListedPod pod;
    Status added = read(json, pod);
    if (added && pod.status.phase != "Succeeded" && pod.status.phase != "Failed") added = add(pod);
    if (added || pod.namespace_name.empty()) return added;
    inventory_.in(pod.namespace_name).lacks_pods = fmt::format("pod {}: {}", pod.name, added.error().message);
    return {};
  }

 private:
  struct Place {
    Workload* workload;
    std::size_t group;
  };

  Status read(JsonView json, ListedPod& pod) {
    try {
      for_each_field(json::open(parser_, json), [&](std::string_view key, LazyValue& value) {
        if (key == "metadata") read_metadata(value, pod);
        if (key == "spec") read_spec(value, pod);
        if (key == "status") read_status(value, pod.status);
      });
    } catch (const simdjson::simdjson_error&) {
      return fail("the reply holds a pod that can't be read");
    }
    return {};
  }

  Result<const PodSpec*> spec_of(const ListedPod& pod) {
    if (last_spec_ == nullptr || pod.spec != last_spec_text_) {
      last_spec_ = TRY(inventory_.add_spec(pod.namespace_name, TRY(parse_object("{" + pod.spec + "}"))));
      last_spec_text_ = pod.spec;
    }
    return last_spec_;
  }

  // Null unless it runs.
  static const ContainerStatus* running(const ListedPod& pod, const ContainerSpec& container) {
    const auto& all = pod.status.containers;
    const auto found = std::ranges::lower_bound(all, container.name.text(), {}, &ContainerStatus::name);
    return found == all.end() || found->name != container.name.text() || found->started.empty() ? nullptr : &*found;
  }

  Result<Place> new_group(const ListedPod& pod, std::string_view trouble) {
    Symbols& symbols = inventory_.symbols;
    const Value labels = TRY(parse_object(std::string(pod.labels)));
    const PodSpec* spec = TRY(spec_of(pod));
    PodGroup group{.prefix = symbols.copy(pod.prefix),
                   .labels = LabelSet(labels, symbols),
                   .spec = spec,
                   .trouble = symbols.intern(trouble)};
    group.image_ids.reserve(spec->containers.size());
    for (const ContainerSpec& container : spec->containers) {
      const ContainerStatus* status = running(pod, container);
      group.image_ids.push_back(status == nullptr ? Symbol() : symbols.intern(status->image_id));
    }
    const std::string id = workload_of(pod.owner_kind, pod.owner_name, labels["pod-template-hash"].text);
    Workload& workload = inventory_.workload(pod.namespace_name, id.empty() ? fmt::format("Pod/{}", pod.name) : id);
    workload.groups.push_back(std::move(group));
    return Place{&workload, workload.groups.size() - 1};
  }

  Result<PodGroup*> group_for(const ListedPod& pod, std::string_view trouble) {
    if (pod.owner_name.empty()) return &TRY(new_group(pod, trouble)).workload->groups.back();
    std::size_t hash = 0;
    const auto mix = [&](std::initializer_list<std::string_view> parts) {
      for (const std::string_view part : parts) boost::hash_combine(hash, std::hash<std::string_view>()(part));
    };
    mix({pod.owner_kind, pod.owner_name, pod.prefix, pod.labels, pod.spec, trouble});
    for (const ContainerStatus& status : pod.status.containers) {
      if (!status.started.empty()) mix({status.name, status.image_id});
    }
    // By namespace, so that a collision that someone has made stays in theirs.
    auto& places = places_[inventory_.symbols.intern(pod.namespace_name).text()];
    auto found = places.find(hash);
    if (found == places.end()) found = places.emplace(hash, TRY(new_group(pod, trouble))).first;
    return &found->second.workload->groups[found->second.group];
  }

  Status add(const ListedPod& pod) {
    Symbols& symbols = inventory_.symbols;
    const Time created = parse_time(pod.created).value_or(Time());
    const Readiness readiness = pod.deleted.empty() ? readiness_of(pod.status, created, !pod.node.empty())
                                                    : Readiness{Cause::kTerminating, "is still being deleted",
                                                                parse_time(pod.deleted).value_or(created)};
    PodGroup& group = *TRY(group_for(pod, readiness.trouble));
    if (const std::int64_t revision = parse_integer(pod.revision).value_or(0);
        group.pods.empty() || revision < group.least_revision) {
      group.least_revision = revision;
      group.least_written = group.pods.size();
    }
    grow_a_little(group.pods, 1);
    group.pods.push_back({symbols.copy(pod.name.substr(pod.prefix.size())), symbols.intern(pod.node), to_stamp(created),
                          to_stamp(readiness.since), readiness.cause, pod.status.phase == "Pending"});
    grow_a_little(group.starts, group.spec->containers.size());
    for (const ContainerSpec& container : group.spec->containers) {
      const ContainerStatus* status = running(pod, container);
      group.starts.push_back(status == nullptr ? Stamp() : to_stamp(parse_time(status->started).value_or(Time())));
    }
    return {};
  }

  Inventory& inventory_;
  json::Parser parser_;
  const PodSpec* last_spec_ = nullptr;
  std::string last_spec_text_;
  std::map<std::string_view, boost::unordered_flat_map<std::size_t, Place>> places_;
};

PodCollector::PodCollector(Inventory& inventory) : reader_(std::make_unique<Reader>(inventory)) {}
PodCollector::~PodCollector() = default;

Status PodCollector::add(JsonView pod) { return reader_->add(pod); }

}  // namespace inforce::workload
