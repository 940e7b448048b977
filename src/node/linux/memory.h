// Where a host's memory is, and asking the kernel to reclaim some.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/os/file.h"
#include "base/quantity.h"

namespace inforce {

struct MemoryUse {
  Bytes total = 0;
  Bytes anonymous = 0;
  Bytes cache = 0;
  Bytes kernel = 0;
};

struct HostMemory {
  Bytes total = 0;
  Bytes available = 0;
  Bytes swap_used = 0;
  MemoryUse used;
  std::optional<double> pressure;  // the share of the last minute, in percent, in which some task waited for memory
};

Result<HostMemory> read_host_memory();

struct CgroupMemory {
  std::string path;
  MemoryUse use;
  std::optional<double> pressure;
};

// Pods as wholes, and of the rest the services, scopes and leaves. Under cgroup v1 or v2.
Result<std::vector<CgroupMemory>> read_cgroup_memory(const std::string& root);

struct ProcessMemory {
  std::int64_t pid = 0;
  std::string name;  // never its arguments, which may hold credentials
  MemoryUse use;
};

std::vector<ProcessMemory> read_process_memory();

// Fails, saying "not supported", under cgroup v1.
Status check_can_reclaim(const std::string& root);

// One cgroup, opened once and through no link.
class Reclaimer {
 public:
  static Result<Reclaimer> open(const std::string& root, const std::string& path);

  [[nodiscard]] MemoryUse use() const;
  [[nodiscard]] bool may_write() const;
  // Returns false if the kernel found less than that.
  [[nodiscard]] Result<bool> reclaim(Bytes bytes) const;

 private:
  explicit Reclaimer(Descriptor folder) : folder_(std::move(folder)) {}

  Descriptor folder_;
};

}  // namespace inforce
