#include "node/linux/memory.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/text.h"
#include "node/cgroup/cgroup_path.h"
#include "node/linux/cgroup_folder.h"

namespace inforce {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestGroup = 16;

// From lines such as "anon 4096" and "MemTotal:  16 kB".
class Figures {
 public:
  explicit Figures(const std::string& text) {
    for (const std::string_view line : split(text, '\n')) {
      const auto gap = std::min(line.find_first_of(": "), line.size());
      const std::string_view value = trim(line.substr(std::min(gap + 1, line.size())));
      const auto number = parse_integer(value.substr(0, value.find(' ')));
      if (number) bytes_.emplace(line.substr(0, gap), *number * (value.ends_with(" kB") ? 1024 : 1));
    }
  }

  [[nodiscard]] bool has(const std::string& key) const { return bytes_.contains(key); }
  Bytes operator[](const std::string& key) const { return has(key) ? bytes_.at(key) : 0; }

 private:
  std::map<std::string, Bytes> bytes_;
};

std::optional<double> pressure_in(const std::string& text) {
  const std::string figure(between(text, "avg60=", " "));
  return figure.empty() ? std::nullopt : std::optional(std::strtod(figure.c_str(), nullptr));
}

MemoryUse use_of(int folder) {
  const auto number = [&](const char* file) { return parse_integer(trim(text_at(folder, file))).value_or(0); };
  const Figures stat(text_at(folder, "memory.stat"));
  if (stat.has("total_rss"))
    return {number("memory.usage_in_bytes"), stat["total_rss"], stat["total_cache"],
            number("memory.kmem.usage_in_bytes")};
  const Bytes kernel =
      stat.has("kernel") ? stat["kernel"] : stat["kernel_stack"] + stat["pagetables"] + stat["percpu"] + stat["slab"];
  return {number("memory.current"), stat["anon"], stat["file"], kernel + stat["sock"]};
}

void walk(const fs::path& root, const std::string& path, int depth, std::vector<CgroupMemory>& found) {
  const std::size_t before = found.size();
  const bool is_a_whole =
      path.ends_with(".service") || path.ends_with(".scope") || owner_of(path).kind == CgroupOwner::Kind::kPod;
  std::error_code gone;
  for (fs::directory_iterator entry(root / path, gone);
       !is_a_whole && depth < kDeepestGroup && entry != fs::directory_iterator(); entry.increment(gone)) {
    if (entry->is_directory(gone) && !entry->is_symlink(gone))
      walk(root, (fs::path(path) / entry->path().filename()).string(), depth + 1, found);
  }
  if (found.size() > before) return;
  const Descriptor folder(::open((root / path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (const MemoryUse use = use_of(folder.get()); use.total > 0)
    found.push_back({path.empty() ? "/" : path, use, pressure_in(text_at(folder.get(), "memory.pressure"))});
}

bool is_unified(const std::string& root) { return access((root + "/cgroup.controllers").c_str(), F_OK) == 0; }

}  // namespace

Result<HostMemory> read_host_memory() {
  const Figures info(TRY(read_small_file("/proc/meminfo")));
  if (!info.has("MemAvailable")) return fail("/proc/meminfo has no MemAvailable");
  return HostMemory{info["MemTotal"],
                    info["MemAvailable"],
                    info["SwapTotal"] - info["SwapFree"],
                    {info["MemTotal"] - info["MemFree"], info["AnonPages"], info["Cached"] + info["Buffers"],
                     info["Slab"] + info["KernelStack"] + info["PageTables"] + info["Percpu"]},
                    pressure_in(text_at(AT_FDCWD, "/proc/pressure/memory"))};
}

Result<std::vector<CgroupMemory>> read_cgroup_memory(const std::string& root) {
  const std::string tree = is_unified(root) ? root : root + "/memory";
  if (access(tree.c_str(), R_OK) != 0) return fail("{}: no cgroup tree with the memory controller", root);
  std::vector<CgroupMemory> found;
  walk(tree, "", 0, found);
  return found;
}

std::vector<ProcessMemory> read_process_memory() {
  std::vector<ProcessMemory> found;
  std::error_code gone;
  for (fs::directory_iterator entry("/proc", gone); entry != fs::directory_iterator(); entry.increment(gone)) {
    const auto pid = parse_integer(entry->path().filename().string());
    const std::string text = pid ? text_at(AT_FDCWD, entry->path() / "status") : "";
    if (const Figures status(text); status["VmRSS"] > 0) {
      found.push_back({*pid,
                       std::string(between(text, "Name:\t", "\n")),
                       {status["VmRSS"] + status["VmPTE"], status["RssAnon"], status["RssFile"] + status["RssShmem"],
                        status["VmPTE"]}});
    }
  }
  return found;
}

Status check_can_reclaim(const std::string& root) {
  if (is_unified(root)) return {};
  return fail("reclaiming memory is not supported here: it takes cgroup v2, and {} is {}", root,
              access((root + "/memory").c_str(), F_OK) == 0 ? "cgroup v1" : "no cgroup tree");
}

Result<Reclaimer> Reclaimer::open(const std::string& root, const std::string& path) {
  Descriptor folder = TRY(open_below(root, path));
  if (faccessat(folder.get(), "memory.reclaim", F_OK, 0) != 0)
    return fail(
        "reclaiming memory is not supported here: {} has no memory.reclaim, which takes Linux 5.19 and the memory "
        "controller",
        quote(path));
  return Reclaimer(std::move(folder));
}

MemoryUse Reclaimer::use() const { return use_of(folder_.get()); }

bool Reclaimer::may_write() const { return faccessat(folder_.get(), "memory.reclaim", W_OK, 0) == 0; }

Result<bool> Reclaimer::reclaim(Bytes bytes) const {
  const Descriptor file(openat(folder_.get(), "memory.reclaim", O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
  const std::string text = std::to_string(bytes);
  if (file && write(file.get(), text.data(), text.size()) >= 0) return true;
  if (errno == EAGAIN || errno == EINTR) return false;
  return fail("memory.reclaim: {}", last_system_error());
}

}  // namespace inforce
