// What is installed on a host, as its files, its systemd and its records show it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "areas/gc/host/install_paths.h"
#include "areas/gc/host/units.h"
#include "areas/gc/json.h"
#include "areas/gc/results/job_record.h"
#include "base/time.h"

namespace inforce::gc {

// By file name.
using Fingerprints = std::map<std::string, Fingerprint>;

inline std::optional<Fingerprint> find_in(const Fingerprints& all, const std::string& file) {
  return all.contains(file) ? std::optional(all.at(file)) : std::nullopt;
}

// Written last into each release.
struct Receipt {
  Time time;
  Access access;
  Fingerprints fingerprints;

  [[nodiscard]] Json to_json() const;
};

inline constexpr const char* kRunnerFile = "inforce";
inline constexpr const char* kConfigFile = "policy.json";
inline constexpr const char* kReceiptFile = "install.json";

struct Installed {
  std::optional<Receipt> receipt;  // none: nothing is installed
  Fingerprints fingerprints;       // of the files that are there now
  Json config;                     // in canonical form; null if it can't be read
  std::vector<std::string> drop_ins;
  bool is_enabled = false;
  // Under --root, systemd is not asked.
  std::optional<std::map<std::string, std::string>> service;
  std::map<std::string, std::string> timer;
  std::optional<JobRecord> last_run;  // that had retention in it, and has ended
  bool is_running = false;
  std::optional<Time> next_due;  // after the install or the timer's last run
  bool is_never_due = false;
};

Result<Installed> read_installed(const InstallPaths& paths);

}  // namespace inforce::gc
