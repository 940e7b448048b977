#include "areas/gc/host/install.h"

#include <unistd.h>

#include <algorithm>

#include "areas/gc/host/sync.h"
#include "areas/gc/policy/canonical.h"
#include "areas/gc/run/records.h"
#include "base/text.h"
#include "node/linux/systemd.h"

namespace inforce::gc {
namespace {

namespace fs = std::filesystem;

using Files = std::vector<std::pair<const char*, std::string>>;

Status link_atomically(const Path& link, const Path& target) {
  const Path draft = link.parent_path() / ("." + link.filename().string() + ".new");
  std::error_code error;
  fs::create_directories(link.parent_path(), error);
  fs::remove(draft, error);
  if (symlink(target.c_str(), draft.c_str()) != 0 || rename(draft.c_str(), link.c_str()) != 0)
    return fail("{}: {}", link.string(), last_system_error());
  return {};
}

// With the service's own sandbox and empty environment, and as a plan, which deletes nothing.
Status try_release(const Path& release, const InstallOptions& options) {
  std::vector<std::string> argv{"env", "-i", "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"};
  if (options.paths.root.empty()) {
    argv = {"systemd-run", "--quiet", "--wait", "--pipe", "--collect"};
    for (const std::string& property : hardening()) argv.push_back("--property=" + property);
  }
  argv.insert(argv.end(), {release / kRunnerFile, "gc", "retention", "plan", "--policy", release / kConfigFile});
  for (const std::string& flag : options.access.flags()) {
    std::string& word = argv.emplace_back();
    for (const char c : flag) word.append(c == '$' && options.paths.root.empty() ? 2 : 1, c);
  }
  TRY(in_context("nothing was changed, as the runner fails a trial in the service's place",
                 run_checked(std::move(argv))));
  return {};
}

Status switch_to_new_release(const Files& files, Receipt receipt, const InstallOptions& options) {
  const InstallPaths& paths = options.paths;
  const Path release = paths.program_folder() / "releases" / new_job_id();
  std::error_code error;
  fs::create_directories(release, error);
  const auto stage = [&]() -> Status {
    for (const auto& [name, content] : files)
      TRY(replace_file(release / name, content, name == kRunnerFile ? 0755 : kReadableByAll));
    TRY(replace_file(release / kReceiptFile, pretty(receipt.to_json()), kReadableByAll));
    return try_release(release, options);
  };
  if (Status staged = stage(); !staged) {
    fs::remove_all(release, error);
    return staged;
  }
  // These lead through `current`, so until that changes they are the old release's units, or none.
  for (const char* unit : {kService, kTimer})
    TRY(link_atomically(paths.unit(unit), fmt::format("../../..{}/current/{}", kProgramFolder, unit)));
  TRY(link_atomically(paths.timer_link(), fmt::format("../{}", kTimer)));
  TRY(link_atomically(paths.current(), Path("releases") / release.filename()));
  sync();
  // Until now the timer could start the old release, and such a run must not count as one since the install.
  receipt.time = wall_clock();
  std::ignore = replace_file(release / kReceiptFile, pretty(receipt.to_json()), kReadableByAll);
  for (const auto& entry : fs::directory_iterator(release.parent_path(), error)) {
    if (entry.path() != release) fs::remove_all(entry.path(), error);
  }
  return {};
}

Status start_timer() {
  TRY(run_checked({"systemctl", "daemon-reload"}));
  std::ignore = run_checked({"systemctl", "reset-failed", kService, kTimer});  // which fails if they never ran
  TRY(run_checked({"systemctl", "restart", kTimer}));
  return {};
}

Status check_schedule(const Policy& policy, const InstallPaths& paths) {
  const auto next = next_elapse(policy.schedule, wall_clock());
  const bool cannot_tell = !next && !paths.root.empty() && next.error().code != ErrorCode::kProgramFailed;
  if (cannot_tell || (next && *next)) return {};
  return fail("{}: schedule: {} {}", policy.file, quote(policy.schedule),
              next ? "never comes" : "is no calendar expression to systemd 244 or later: " + next.error().message);
}

}  // namespace

// A drop-in is someone's own file, and only a run cures what is wrong with a run.
bool is_cured_by_install(const Difference& drift) {
  return !is_among(drift.type, {"drop-in", "stuck-on-finalizer", "timer-expired"}) && !drift.is_of_the_last_run();
}

Result<PolicySync> policy_status(const Policy& policy, const InstallPaths& paths, const std::string& runner) {
  const Fingerprint fingerprint = fingerprint_of(TRY(read_runner(runner)));
  return compare(policy, fingerprint, TRY(read_installed(paths)), wall_clock());
}

Result<InstallReport> install(const Policy& policy, const InstallOptions& options) {
  const InstallPaths& paths = options.paths;
  TRY(check_schedule(policy, paths));
  const Descriptor lock = options.acts ? TRY(take_lock(paths.host_state() / "install-lock", "install")) : Descriptor();
  const Files files{{kRunnerFile, TRY(read_runner(options.runner))},
                    {kConfigFile, pretty(canonical(policy))},
                    {kService, TRY(service_unit(options.access))},
                    {kTimer, timer_unit(policy.schedule)}};
  Receipt receipt{wall_clock(), options.access};
  for (const auto& [name, content] : files) receipt.fingerprints[name] = fingerprint_of(content);

  const Installed installed = TRY(read_installed(paths));
  const PolicySync before = compare(policy, receipt.fingerprints[kRunnerFile], installed, wall_clock());
  std::vector<Difference> changes;
  std::ranges::copy_if(before.drift, std::back_inserter(changes), &is_cured_by_install);
  if (installed.receipt && installed.receipt->access.flags() != options.access.flags()) {
    changes.push_back({.type = "access-changed",
                       .field = "the way to the cluster",
                       .desired = Json(options.access.flags()),
                       .installed = Json(installed.receipt->access.flags())});
  }
  InstallReport result{{options.server, options.access.cluster_uid}, changes, options.acts && !changes.empty(), before};
  if (!options.acts || changes.empty()) return result;

  const bool has_its_files = installed.receipt && installed.is_enabled &&
                             installed.fingerprints == receipt.fingerprints &&
                             installed.receipt->fingerprints == receipt.fingerprints;
  if (!has_its_files) TRY(switch_to_new_release(files, receipt, options));
  if (paths.root.empty()) TRY(start_timer());
  result.sync = compare(policy, receipt.fingerprints[kRunnerFile], TRY(read_installed(paths)), wall_clock());
  return result;
}

Result<UninstallReport> uninstall(const InstallPaths& paths, bool acts) {
  std::vector<Path> present{paths.timer_link(), paths.current(), paths.unit(kTimer), paths.unit(kService),
                            paths.program_folder()};
  std::error_code error;
  std::erase_if(present, [&](const Path& path) { return !fs::exists(fs::symlink_status(path, error)); });
  UninstallReport result{{present.begin(), present.end()}, acts && !present.empty()};
  if (!acts || present.empty()) return result;
  const Descriptor lock = TRY(take_lock(paths.host_state() / "install-lock", "install"));
  for (const char* unit : {kTimer, kService}) {
    if (paths.root.empty() && TRY(unit_properties(unit, {"ActiveState"}))["ActiveState"] != "inactive")
      TRY(run_checked({"systemctl", "stop", unit}));
  }
  for (const Path& path : present) {
    fs::remove_all(path, error);
    if (error) return fail("{}: {}", path.string(), lowercase(error.message()));
  }
  if (!paths.root.empty()) return result;
  std::ignore = run_checked({"systemctl", "reset-failed", kService, kTimer});
  TRY(run_checked({"systemctl", "daemon-reload"}));
  return result;
}

}  // namespace inforce::gc
