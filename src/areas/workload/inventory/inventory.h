// The pods that have not ended, by workload. All that they have in common is stored once, as there may be 150,000.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "areas/workload/inventory/label_set.h"
#include "areas/workload/inventory/pod_spec.h"
#include "base/time.h"

namespace inforce::workload {

// A Time in half the room.
using Stamp = std::chrono::time_point<std::chrono::system_clock, std::chrono::duration<std::uint32_t>>;

Stamp to_stamp(Time time);

// Why a workload lacks pods. For a pod, the later ones say more.
enum class Cause : std::uint8_t {
  kNone,
  kTerminating,
  kNotReady,
  kStart,
  kCrash,
  kImage,
  kScheduling,
  kQuota,
  kRule,
  kOnDelete,
  kPartition,
  kPause,
  kConcurrency,
  kController
};

struct Pod {
  Symbol suffix;  // of its name, after the group's prefix
  Symbol node;
  Stamp created;
  Stamp changed;  // when it became ready or not, or by when it should be gone
  Cause cause = Cause::kNone;
  bool is_pending = false;

  [[nodiscard]] bool is_ready() const { return cause == Cause::kNone; }
  [[nodiscard]] bool is_terminating() const { return cause == Cause::kTerminating; }
};

// Of one container. Both are empty unless it runs.
struct Run {
  Symbol image_id;
  Stamp started;

  [[nodiscard]] bool is_running() const { return started != Stamp(); }
};

// The pods that have the same labels, spec, images and trouble. A group with none stands for a template.
struct PodGroup {
  Symbol prefix;
  LabelSet labels;
  const PodSpec* spec = nullptr;
  std::vector<Pod> pods;
  Symbol trouble;                 // why they are not ready
  std::vector<Symbol> image_ids;  // for each of the spec's containers
  std::vector<Stamp> starts;      // for each pod, one for each of those
  // Of the pod that was written longest ago: what came after that came after its start.
  std::int64_t least_revision = 0;
  std::size_t least_written = 0;

  [[nodiscard]] std::string name_of(const Pod& pod) const {
    return std::string(prefix.text()).append(pod.suffix.text());
  }
  [[nodiscard]] Run run_of(const Pod& pod, std::size_t container) const {
    return {image_ids[container], starts[static_cast<std::size_t>(&pod - pods.data()) * image_ids.size() + container]};
  }
  [[nodiscard]] std::optional<std::int64_t> revision_of(const Pod& pod) const {
    return &pod == &pods[least_written] ? std::optional(least_revision) : std::nullopt;
  }
};

struct Workload {
  Symbol namespace_name;
  Symbol id;                     // such as Deployment/web, or Pod/web for one that has no controller
  std::vector<PodGroup> groups;  // with the template, unless all pods are of it
  Symbol containers;             // the names in its template, each between two line ends
  Stamp replaced_by;             // while its pods are being replaced: the deadline for the next step of that
  bool is_asked_about = false;   // by -l
  bool is_listed = false;        // its own object was read, and not only its pods
  bool is_idle = false;          // scaled to zero, suspended or being deleted
  bool rolls_by_itself = false;  // a new template replaces all its pods

  // A webhook may have added others to its pods.
  [[nodiscard]] bool declares(Symbol container) const { return has_line(containers, container.text()); }
  [[nodiscard]] std::string_view kind() const { return id.text().substr(0, id.text().find('/')); }
  [[nodiscard]] std::string_view name() const { return id.text().substr(kind().size() + 1); }
};

struct Namespace {
  std::map<std::string_view, Workload> workloads;  // by id
  std::string lacks_pods;                          // why one of its pods is not here
  std::string lacks_templates;                     // or one of its templates
  std::size_t uses = 0;                            // in all its specs
};

class Inventory {
 public:
  // Adds it if it is new.
  Workload& workload(std::string_view namespace_name, std::string_view id);
  Namespace& in(std::string_view namespace_name);
  [[nodiscard]] const Workload* find(std::string_view namespace_name, std::string_view id) const;
  // These two fail if the namespace's specs refer to too much configuration.
  Result<const PodSpec*> add_spec(std::string_view namespace_name, const Value& spec);
  Status add_template(Workload& workload, const Value& pod_template);

  Symbols symbols;
  std::map<std::string_view, Namespace> namespaces;

 private:
  std::deque<PodSpec> specs_;
};

}  // namespace inforce::workload
