// Changes one value of one cgroup, and nothing else.
#pragma once

#include "base/result.h"
#include "node/cgroup/cgroup.h"

namespace inforce {

struct HostPaths {
  std::string cgroup_root = "/sys/fs/cgroup";
  std::string systemd_socket = "/run/systemd/private";
};

// The slice or the scope that the cgroup is, or "" under the cgroupfs driver.
std::string unit_of(const Cgroup& cgroup);

// A view: all three must outlive it.
class CgroupWriter {
 public:
  CgroupWriter(const HostPaths& paths, const NodeCgroups& node, const Cgroup& cgroup)
      : paths_(paths), node_(node), cgroup_(cgroup) {}

  // What counts against a memory or a swap limit.
  [[nodiscard]] std::optional<Bytes> usage(Knob knob) const;
  // A copy's files are written too, but systemd is not told of it.
  [[nodiscard]] bool is_a_copy() const;
  [[nodiscard]] bool is_gone() const;
  // The file is read back. None is unlimited.
  Status write(Knob knob, std::optional<std::int64_t> value, bool tells_systemd) const;

 private:
  class Folder;
  [[nodiscard]] Result<Folder> open(Knob knob, const std::string& child = "") const;
  Status write_through_systemd(Knob knob, std::optional<std::int64_t> value) const;

  const HostPaths& paths_;
  const NodeCgroups& node_;
  const Cgroup& cgroup_;
};

}  // namespace inforce
