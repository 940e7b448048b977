#include "kube/api/pod/packed_pods.h"

#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

namespace inforce {
namespace {

// One list of fields serves both directions, so they can't disagree.
template <class Archive, class T>
void transfer(Archive& archive, T& value) {
  using Plain = std::remove_const_t<T>;
  const auto each = [&](auto&... fields) { (transfer(archive, fields), ...); };
  if constexpr (std::is_same_v<Plain, Pod>) {
    each(value.namespace_name, value.name, value.uid, value.node, value.workload, value.containers, value.labels,
         value.pod_level, value.reported_pod_level, value.qos_class, value.overhead, value.resize, value.static_hash,
         value.runtime_class, value.trouble, value.last_spec_write, value.phase, value.is_terminating, value.is_windows,
         value.has_devices, value.has_partitioned_cpu);
  } else if constexpr (std::is_same_v<Plain, Container>) {
    each(value.name, value.id, value.resources, value.reported, value.started, value.role, value.state);
  } else if constexpr (std::is_same_v<Plain, Resources>) {
    each(value.cpu_request, value.cpu_limit, value.memory_request, value.memory_limit, value.has_cpu_request);
  } else if constexpr (std::is_same_v<Plain, Resize>) {
    each(value.stage, value.since, value.message);
  } else if constexpr (std::is_same_v<Plain, Labels::value_type>) {
    each(value.first, value.second);
  } else if constexpr (requires { *value; }) {
    archive.optional(value);
  } else if constexpr (requires { value.size(); }) {
    archive.sequence(value);
  } else {
    static_assert(std::is_trivially_copyable_v<Plain>);
    archive.scalar(value);
  }
}

struct Packer {
  std::string bytes;

  // Its length, then its bytes up to the last that is not zero.
  template <class T>
  void scalar(const T& value) {
    std::string_view raw(reinterpret_cast<const char*>(&value), sizeof value);
    raw = raw.substr(0, raw.find_last_not_of('\0') + 1);
    bytes += static_cast<char>(raw.size());
    bytes += raw;
  }
  template <class T>
  void optional(const T& value) {
    scalar(static_cast<bool>(value));
    if (value) transfer(*this, *value);
  }
  void sequence(const std::string& text) {
    scalar(text.size());
    bytes += text;
  }
  template <class T>
  void sequence(const std::vector<T>& values) {
    scalar(values.size());
    for (const T& value : values) transfer(*this, value);
  }
};

struct Unpacker {
  std::string_view bytes;

  std::string_view take(std::size_t count) { return std::exchange(bytes, bytes.substr(count)).substr(0, count); }
  template <class T>
  T next() {
    T value{};
    transfer(*this, value);
    return value;
  }
  template <class T>
  void scalar(T& value) {
    std::array<char, sizeof value> raw{};
    take(static_cast<unsigned char>(take(1)[0])).copy(raw.data(), raw.size());
    std::memcpy(static_cast<void*>(&value), raw.data(), raw.size());
  }
  template <class T>
  void optional(std::optional<T>& value) {
    if (next<bool>()) value = next<T>();
  }
  template <class T>
  void optional(Rare<T>& value) {
    if (next<bool>()) value = std::make_shared<T>(next<T>());
  }
  void sequence(std::string& text) { text = take(next<std::size_t>()); }
  template <class T>
  void sequence(std::vector<T>& values) {
    values.resize(next<std::size_t>());
    for (T& value : values) transfer(*this, value);
  }
};

}  // namespace

void PackedPods::add(const Pod& pod) {
  Packer packer;
  transfer(packer, pod);
  pods_.push_back(packer.bytes);  // a copy has no spare capacity
}

std::vector<Pod> PackedPods::unpack() const {
  std::vector<Pod> pods;
  pods.reserve(pods_.size());
  for (const std::string& bytes : pods_) pods.push_back(Unpacker{bytes}.next<Pod>());
  return pods;
}

}  // namespace inforce
