#include "areas/admission/sentinels/marks.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <limits>
#include <random>

#include "base/os/file.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

constexpr std::string_view kExpires = "inforce.dev/expires";
constexpr std::string_view kOwner = "inforce.dev/owner";

// Stands for this boot and this namespace of process ids. Empty if they can't be read.
std::string process_space() {
  const auto boot = read_small_file("/proc/sys/kernel/random/boot_id");
  struct stat space{};
  if (!boot || stat("/proc/self/ns/pid", &space) != 0) return "";
  return fmt::format("{:x}", std::hash<std::string>()(fmt::format("{}{}", *boot, space.st_ino)));
}

bool has_ended_here(std::string_view owner) {
  const auto parts = split(owner, '/');
  const std::int64_t pid = parse_integer(parts.back()).value_or(0);
  if (parts.front().empty() || parts.front() != process_space() || pid <= 0 || pid > std::numeric_limits<pid_t>::max())
    return false;
  return kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH;
}

}  // namespace

std::string one_time_word() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

void mark_as_sentinel(Value& object, Time expiry) {
  Value& metadata = object.ensure("metadata");
  metadata.ensure("labels").set(kSentinelLabel, "true");
  Value& annotations = metadata.ensure("annotations");
  annotations.set(kExpires, format_time(expiry));
  annotations.set(kOwner, fmt::format("{}/{}", process_space(), getpid()));
  // Or AKS would keep it from the dry runs in its own namespaces.
  annotations.set("admissions.enforcer/disabled", "true");
  annotations.set("kubernetes.io/description",
                  "Made by `inforce admission wait`. It matches only that command's dry runs, and is safe to delete.");
}

bool is_sentinel(const Value& object) {
  const Value& metadata = object["metadata"];
  return metadata["labels"][kSentinelLabel].text == "true" && contains(name_of(object), kSentinelNamePart) &&
         parse_time(metadata["annotations"][kExpires].text);
}

bool is_left_over(const Value& sentinel, Time now) {
  const Value& annotations = sentinel["metadata"]["annotations"];
  return is_sentinel(sentinel) &&
         (parse_time(annotations[kExpires].text) < now || has_ended_here(annotations[kOwner].text));
}

}  // namespace inforce::admission
