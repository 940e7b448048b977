// The one D-Bus call that a repair makes. A container has no systemctl, and libsystemd can't be linked statically.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace inforce {

using UnitProperties = std::vector<std::pair<std::string_view, std::uint64_t>>;

// Until the next boot. `socket` is systemd's own, such as /run/systemd/private, which only root may use.
Status set_unit_properties(const std::string& socket, const std::string& unit, const UnitProperties& properties);

// Takes whole messages off the front of `received`, up to the call's reply. None if that has not come yet.
std::optional<Status> take_dbus_reply(std::string& received);

}  // namespace inforce
