#include "kube/api/pod/packed_pods.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

namespace inforce {
namespace {

// UIDs and containers' ids are nearly always of these alone, apart from a UID's dashes.
constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::array<std::size_t, 4> kUidDashes{8, 13, 18, 23};
enum class IdForm : char { kText, kHex, kUid };
// Added to a value below it, it tells that value from a length.
constexpr int kSmallValue = 128;

// A table, as the processor would guess wrong at every other branch on a random digit.
constexpr auto kHexValues = [] {
  std::array<int, 256> values{};
  values.fill(-1);
  for (int value = 0; value < 16; ++value) values.at(kHexDigits[value]) = value;
  return values;
}();

int hex_value(char c) { return kHexValues[static_cast<unsigned char>(c)]; }

// One list of fields serves both directions, so they can't disagree.
template <class Archive, class T>
void transfer(Archive& archive, T& value) {
  using Plain = std::remove_const_t<T>;
  const auto each = [&](auto&... fields) { (transfer(archive, fields), ...); };
  if constexpr (std::is_same_v<Plain, Pod>) {
    each(value.namespace_name, value.name, value.workload, value.containers, value.labels, value.pod_level,
         value.reported_pod_level, value.qos_class, value.overhead, value.resize, value.static_hash,
         value.runtime_class, value.trouble, value.last_spec_write, value.phase, value.is_terminating, value.is_windows,
         value.has_devices, value.has_partitioned_cpu);
    archive.id(value.uid);
  } else if constexpr (std::is_same_v<Plain, Container>) {
    each(value.name, value.resources, value.reported, value.started, value.role, value.state);
    archive.id(value.id);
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

  // Its length, then its bytes up to the last that is not zero. Most are small, and take one byte.
  template <class T>
  void scalar(const T& value) {
    std::string_view raw(reinterpret_cast<const char*>(&value), sizeof value);
    raw = raw.substr(0, raw.find_last_not_of('\0') + 1);
    static_assert(sizeof value < kSmallValue);
    if (raw.size() == 1 && static_cast<unsigned char>(raw[0]) < kSmallValue) {
      bytes += static_cast<char>(kSmallValue + raw[0]);
      return;
    }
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
  void id(const std::string& text) {
    std::string digits = text;
    const bool is_uid = text.size() == 36 && std::erase(digits, '-') == kUidDashes.size() &&
                        std::ranges::all_of(kUidDashes, [&](std::size_t at) { return text[at] == '-'; });
    if (!is_uid) digits = text;
    if (digits.size() % 2 != 0 || std::ranges::any_of(digits, [](char c) { return hex_value(c) < 0; })) {
      scalar(IdForm::kText);
      return sequence(text);
    }
    scalar(is_uid ? IdForm::kUid : IdForm::kHex);
    scalar(digits.size() / 2);
    for (std::size_t at = 0; at < digits.size(); at += 2)
      bytes += static_cast<char>(hex_value(digits[at]) * 16 + hex_value(digits[at + 1]));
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
    const auto first = static_cast<unsigned char>(take(1)[0]);
    if (first >= kSmallValue) {
      raw[0] = static_cast<char>(first - kSmallValue);
    } else {
      take(first).copy(raw.data(), raw.size());
    }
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
  void id(std::string& text) {
    const auto form = next<IdForm>();
    if (form == IdForm::kText) return sequence(text);
    const std::string_view packed = take(next<std::size_t>());
    text.reserve(2 * packed.size() + kUidDashes.size());
    for (const unsigned char pair : packed) {
      if (form == IdForm::kUid && std::ranges::count(kUidDashes, text.size()) > 0) text += '-';
      text += kHexDigits[pair / 16];
      text += kHexDigits[pair % 16];
    }
  }
  template <class T>
  void sequence(std::vector<T>& values) {
    values.resize(next<std::size_t>());
    for (T& value : values) transfer(*this, value);
  }
};

}  // namespace

void PackedPods::add(const Pod& pod) {
  node_ = pod.node;
  Packer packer;
  transfer(packer, pod);
  // A vector that doubles would waste a third of all our memory.
  if (const std::size_t needed = bytes_.size() + packer.bytes.size(); needed > bytes_.capacity())
    bytes_.reserve(needed + needed / 8);
  bytes_.insert(bytes_.end(), packer.bytes.begin(), packer.bytes.end());
}

std::vector<Pod> PackedPods::unpack() const {
  std::vector<Pod> pods;
  for (Unpacker unpacker{{bytes_.data(), bytes_.size()}}; !unpacker.bytes.empty();)
    pods.emplace_back(unpacker.next<Pod>()).node = node_;
  return pods;
}

}  // namespace inforce
