// What is installed on a host, as its files, its systemd and its records show it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "gc/json.h"
#include "gc/places.h"
#include "gc/units.h"

namespace inforce::gc {

// Written last into each release.
struct Receipt {
  Time time;
  Access access;
  Json fingerprints;  // by file name

  [[nodiscard]] Json to_json() const;
};

inline constexpr const char* kRunnerFile = "inforce";
inline constexpr const char* kConfigFile = "policy.json";
inline constexpr const char* kReceiptFile = "install.json";

struct Installed {
  std::optional<Receipt> receipt;  // none: nothing is installed
  Json fingerprints;               // of the files as they are now; null for one that is missing
  Json config;                     // in canonical form; null if it can't be read
  std::vector<std::string> drop_ins;
  bool is_enabled = false;
  // Under --root, systemd is not asked.
  std::optional<std::map<std::string, std::string>> service;
  std::map<std::string, std::string> timer;
  Json last_run;  // that had retention in it, and has ended
  bool is_running = false;
  std::optional<Time> next_due;  // after the install or the timer's last run
  bool is_never_due = false;
};

Result<Installed> read_installed(const Places& places);

}  // namespace inforce::gc
