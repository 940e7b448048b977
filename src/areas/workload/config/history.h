// The versions of one ConfigMap or Secret that we have seen, and what a container has read of them. No I/O.
//
// Nothing here holds a value. A ConfigMap's are known by hashes that stay in memory, and a Secret's not at all.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "areas/workload/inventory/pod_spec.h"
#include "base/time.h"
#include "kube/api/mask.h"

namespace inforce::workload {

struct ConfigKey {
  std::optional<std::size_t> digest;
  bool is_binary = false;       // so it gives no variable
  std::optional<Time> written;  // it has had this value at least since then, by managedFields
  std::size_t updater = 0;  // a hash of its one manager, if that got it by an update, which takes only what it changes
  bool is_all_it_owns = false;  // that manager, whose time therefore moves only with this key
};

struct ConfigVersion {
  std::string uid;
  std::int64_t revision = 0;  // its resourceVersion
  Time created;
  Time written;  // its last write that left a time
  Time seen;     // it was stored by then
  Time until;    // and was still the stored one then
  std::map<std::string, ConfigKey, std::less<>> keys;
  bool has_managers = false;
  bool is_next = false;    // none came between it and the one before
  bool is_linked = false;  // the one before it is known, or can't be had

  static Mask mask(SourceKind kind);
  static ConfigVersion read(const Value& object, Time now);
  // That stands for none.
  static ConfigVersion deleted(Time now);
  [[nodiscard]] bool exists() const { return !uid.empty(); }
};

// When a container read its configuration. Times are whole seconds, and the kubelet reads from caches.
struct Reading {
  Time earliest;
  Time latest;
  std::string_view key;                           // empty: all
  std::function<bool(std::string_view)> reaches;  // whether the container gets that one of all
  bool is_for_variables = false;
  std::optional<std::int64_t> revision;  // of the pod, so that any higher one was written after the start
};

struct Comparison {
  // Gravest first.
  enum class Kind {
    kChanged,
    kMadeAnew,
    kWritten,
    kUntimed,
    kWrittenQuietly,  // after the start, and no key has a later time. But a removal leaves none
    kSame,
  };

  Kind kind = Kind::kSame;
  std::string key;  // empty if none is known
  Time when;
  bool knows_what_was_read = true;
  std::string_view how = "changed";  // or added, or removed
};

class ConfigHistory {
 public:
  // The stored one.
  void add(ConfigVersion version);
  [[nodiscard]] const ConfigVersion& stored() const { return versions_.back(); }

  // `has_times`: the server notes when a value changes, as it does since 1.25.
  [[nodiscard]] Comparison compare(const Reading& reading, bool has_times) const;

  // The latest version whose predecessor is worth asking for.
  [[nodiscard]] const ConfigVersion* first_unlinked() const;
  // Takes the answer for that one.
  void link(std::optional<ConfigVersion> earlier);

  // Drops what no container that started since then has read.
  void forget_before(Time time);

 private:
  [[nodiscard]] Comparison compare_key(std::size_t first, std::string_view name, const Reading& reading,
                                       bool has_times) const;
  [[nodiscard]] bool was_changed_once(std::size_t first, std::string_view name) const;

  std::vector<ConfigVersion> versions_;  // oldest first
};

// By namespace/name.
using ConfigHistories = std::map<std::string, ConfigHistory>;
using ConfigMemory = std::map<SourceKind, ConfigHistories>;

}  // namespace inforce::workload
