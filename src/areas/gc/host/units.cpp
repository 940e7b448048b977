#include "areas/gc/host/units.h"

#include <fmt/format.h>

#include "areas/gc/host/install_paths.h"
#include "base/text.h"

namespace inforce::gc {
namespace {

constexpr std::string_view kNotice = "# Written by `inforce gc policy install`. An edit here shows as drift.\n";

Result<std::string> unit_word(const std::string& text) {
  if (printable(text) != text) return fail("{} can't be written into a systemd unit", quote(text));
  std::string word = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') word += '\\';
    if (c == '%' || c == '$') word += c;
    word += c;
  }
  return word + '"';
}

}  // namespace

std::vector<std::string> Access::flags() const {
  std::vector<std::string> all{"--kubeconfig=" + kubeconfig};
  if (!context.empty()) all.push_back("--context=" + context);
  if (!cluster_uid.empty()) all.push_back("--cluster-uid=" + cluster_uid);
  return all;
}

const std::vector<std::string>& hardening() {
  static const std::vector<std::string> all{"StateDirectory=inforce-gc",
                                            "NoNewPrivileges=yes",
                                            "CapabilityBoundingSet=CAP_DAC_READ_SEARCH",
                                            "ProtectSystem=strict",
                                            "ProtectHome=read-only",
                                            "PrivateTmp=yes",
                                            "PrivateDevices=yes",
                                            "ProtectControlGroups=yes",
                                            "ProtectKernelTunables=yes",
                                            "ProtectKernelModules=yes",
                                            "RestrictAddressFamilies=AF_INET AF_INET6 AF_UNIX AF_NETLINK",
                                            "RestrictNamespaces=yes",
                                            "LockPersonality=yes",
                                            "SystemCallArchitectures=native",
                                            "Nice=10"};
  return all;
}

Result<std::string> service_unit(const Access& access) {
  std::string command =
      fmt::format("{0}/current/inforce gc run --confirm --retention-only --from-timer --policy {0}/current/policy.json",
                  kProgramFolder);
  for (const std::string& flag : access.flags()) command += " " + TRY(unit_word(flag));
  return fmt::format(
      "{}[Unit]\nDescription=inforce retention\nWants=network-online.target\nAfter=network-online.target\n\n"
      "[Service]\nType=oneshot\nExecStart={}\nTimeoutStartSec=6h\n{}\n",
      kNotice, command, fmt::join(hardening(), "\n"));
}

std::string timer_unit(const std::string& schedule) {
  return fmt::format(
      "{}[Unit]\nDescription=inforce retention\n\n[Timer]\nOnCalendar={}\nAccuracySec=1s\nPersistent=true\n\n"
      "[Install]\nWantedBy=timers.target\n",
      kNotice, schedule);
}

}  // namespace inforce::gc
