// Stored objects of any kind, as trees.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/document/document.h"
#include "base/time.h"
#include "kube/api/json_view.h"

namespace inforce {

inline constexpr std::size_t kDeepestObject = 200;
// A reader adds this field to an object of which it could not take in all that it needs, and says why in it.
inline constexpr std::string_view kUnreadable = "inforce.dev/unreadable";
inline const std::string& trouble_with(const Value& object) { return object[kUnreadable].text; }
std::string too_deep();

// Much faster than read_document, as it keeps no lines. Fails unless the text is one whole JSON object.
Result<Value> parse_object(JsonView text);
Result<Value> parse_object(std::string text);
// For one of many, which must not fail the others: what is nested too deep is left out, and kUnreadable says so.
Result<Value> parse_listed(JsonView text);

// Reads these and passes over the rest.
struct Identity {
  std::string namespace_name;
  std::string name;
  std::string uid;
  std::string resource_version;
};
Result<Identity> parse_identity(JsonView text);

struct WatchEvent {
  enum class Type { kAdded, kModified, kDeleted, kBookmark, kError };

  Type type;
  JsonView object;  // for kError, a Status
};
Result<WatchEvent> parse_watch_event(JsonView line);

inline const std::string& name_of(const Value& object) { return object["metadata"]["name"].text; }
inline std::optional<Time> creation_of(const Value& object) {
  return parse_time(object["metadata"]["creationTimestamp"].text);
}

// When anything but its status was last written, by its managedFields. None if they don't tell.
std::optional<Time> last_edit_of(const Value& object);
std::optional<Time> last_status_write_of(const Value& object);

// The entry of status.conditions with that type, or null.
const Value& condition_of(const Value& object, std::string_view type);

// Null, "", 0, false, or a map or list with nothing else in it: what a server may leave out.
bool is_blank(const Value& node);

// What an object is one of many of, such as Deployment/web, from its controller and its label pod-template-hash.
std::string workload_of(std::string_view owner_kind, std::string_view owner_name, std::string_view template_hash);
std::string workload_of(const Value& object);

}  // namespace inforce
