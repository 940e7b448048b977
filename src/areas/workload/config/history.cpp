#include "areas/workload/config/history.h"

#include <algorithm>

#include "base/optional.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce::workload {
namespace {

using enum Comparison::Kind;

constexpr std::size_t kMostVersions = 12;
constexpr std::string_view kFieldMark = "f:";

std::size_t leaves_of(const Value& fields) {
  std::size_t count = 0;
  for (const Value& field : fields.children) count += field.key == "." ? 0 : std::max<std::size_t>(leaves_of(field), 1);
  return count;
}

using ConfigKeys = decltype(ConfigVersion::keys);

ConfigKeys keys_owned_in(const Value& managers, std::initializer_list<std::string_view> parts) {
  ConfigKeys keys;
  for (const Value& entry : managers.children) {
    const auto time = parse_time(entry["time"].text);
    const bool owns_one_field = leaves_of(entry["fieldsV1"]) == 1;
    for (const std::string_view part : parts) {
      for (const Value& field : entry["fieldsV1"][part].children) {
        if (!field.key.starts_with(kFieldMark)) continue;
        const auto [place, is_first] = keys.try_emplace(field.key.substr(kFieldMark.size()));
        ConfigKey& key = place->second;
        // A change of the value would have taken it from all others, so the earliest time holds.
        key.written = lesser(key.written, time);
        key.updater =
            is_first && entry["operation"].text == "Update" ? std::hash<std::string>()(entry["manager"].text) : 0;
        key.is_all_it_owns = owns_one_field;
      }
    }
  }
  return keys;
}

const ConfigKey* key_in(const ConfigVersion& version, std::string_view name, const Reading& reading) {
  const auto found = version.keys.find(name);
  return found == version.keys.end() || (reading.is_for_variables && found->second.is_binary) ? nullptr
                                                                                              : &found->second;
}

}  // namespace

Mask ConfigVersion::mask(SourceKind kind) {
  // No annotations: last-applied-configuration holds a Secret's values.
  Mask mask = Mask::of_identity();
  mask.keep({"metadata", "creationTimestamp"});
  mask.keep({"metadata", "managedFields"}).room = Room::kLarge;
  if (kind == SourceKind::kSecret) return mask;
  for (const char* part : {"data", "binaryData"}) mask.keep({part}).room = Room::kWhole;
  return mask;
}

ConfigVersion ConfigVersion::read(const Value& object, Time now) {
  const Value& metadata = object["metadata"];
  const Time created = creation_of(object).value_or(now);
  ConfigVersion version{
      metadata["uid"].text, parse_integer(metadata["resourceVersion"].text).value_or(0), created, created, now, now};
  const Value& managers = metadata["managedFields"];
  for (const Value& entry : managers.children)
    version.written = std::max(version.written, parse_time(entry["time"].text).value_or(created));
  version.has_managers = !managers.children.empty();
  version.keys = keys_owned_in(managers, {"f:data", "f:binaryData"});
  // An apply of a Secret's stringData changes a value, and leaves its owner under `data` as it was.
  for (const auto& [name, key] : keys_owned_in(managers, {"f:stringData"}))
    version.keys[name] = {.written = std::max(version.keys[name].written, key.written)};
  for (const char* part : {"data", "binaryData"}) {
    for (const Value& entry : object[part].children) {
      ConfigKey& key = version.keys[entry.key];
      key.digest = std::hash<std::string>()(entry.text);
      key.is_binary = part != std::string_view("data");
    }
  }
  return version;
}

ConfigVersion ConfigVersion::deleted(Time now) {
  return {.seen = now, .until = now, .has_managers = true, .is_linked = true};
}

void ConfigHistory::add(ConfigVersion version) {
  if (!versions_.empty() && stored().uid == version.uid && stored().revision == version.revision) {
    versions_.back().until = version.until;
    return;
  }
  // The oldest is what the oldest containers have read.
  if (versions_.size() >= kMostVersions) versions_.erase(versions_.begin() + 1)->is_next = false;
  versions_.push_back(std::move(version));
}

const ConfigVersion* ConfigHistory::first_unlinked() const {
  const auto found =
      std::find_if(versions_.rbegin(), versions_.rend(), [](const ConfigVersion& one) { return !one.is_linked; });
  return found == versions_.rend() || versions_.size() >= kMostVersions ? nullptr : &*found;
}

void ConfigHistory::link(std::optional<ConfigVersion> earlier) {
  const auto later = versions_.begin() + (first_unlinked() - versions_.data());
  later->is_linked = true;
  if (!earlier || earlier->uid != later->uid) return;
  later->is_next = true;
  earlier->until = later->written;
  earlier->seen = later->seen;
  if (later != versions_.begin() && std::prev(later)->revision == earlier->revision) {
    std::prev(later)->until = std::max(std::prev(later)->until, earlier->until);
  } else {
    versions_.insert(later, std::move(*earlier));
  }
}

void ConfigHistory::forget_before(Time time) {
  while (versions_.size() > 1 && versions_[1].until < time) {
    versions_.erase(versions_.begin());
    versions_.front().is_linked = true;
  }
}

// Of a Secret's key. After two changes it may have its first value again.
bool ConfigHistory::was_changed_once(std::size_t first, std::string_view name) const {
  std::size_t writes = 0;
  bool is_proved = false;
  for (std::size_t index = first + 1; index < versions_.size(); ++index) {
    const ConfigKey* before = key_in(versions_[index - 1], name, {});
    const ConfigKey* after = key_in(versions_[index], name, {});
    if (before == nullptr || after == nullptr || versions_[index - 1].uid != versions_[index].uid) return false;
    // Within one second, a second write leaves the same time.
    if (before->written == after->written && before->updater == after->updater &&
        after->written != versions_[index].written)
      continue;
    ++writes;
    is_proved = after->updater != 0 && after->written > before->written &&
                (after->updater != before->updater || after->is_all_it_owns);
  }
  return writes == 1 && is_proved;
}

Comparison ConfigHistory::compare_key(std::size_t first, std::string_view name, const Reading& reading,
                                      bool has_times) const {
  const ConfigVersion& then = versions_[first];
  const ConfigKey* read = key_in(then, name, reading);
  const ConfigKey* now = key_in(stored(), name, reading);
  const auto digest_of_key = [](const ConfigKey* key) {
    return key == nullptr ? std::optional<std::size_t>(0) : key->digest;
  };
  const auto lacked_since = &then == &stored() ? std::nullopt : std::optional(then.written);
  const auto noted = read != nullptr ? read->written : lacked_since;
  // A container can't start without what it needs, so an object that was never changed needs no margin.
  const bool is_as_created = noted.value_or(then.created) == then.created && then.created <= reading.latest;
  const bool is_older = is_as_created || noted.value_or(then.created) <= reading.earliest;
  const bool is_timed = has_times && (read == nullptr || noted);
  const bool was_read = then.seen <= reading.earliest || (is_timed && is_older);
  const Time when = now != nullptr && now->written && has_times ? *now->written : stored().seen;
  const std::string_view how = read == nullptr ? "added" : now == nullptr ? "removed" : "changed";
  const auto result = [&](Comparison::Kind kind) { return Comparison{kind, std::string(name), when, was_read, how}; };

  const bool has_values = digest_of_key(read) && digest_of_key(now);
  if (has_values && digest_of_key(read) != digest_of_key(now)) {
    const bool may_have_read_the_same =
        !was_read && first > 0 && digest_of_key(key_in(versions_[first - 1], name, reading)) == digest_of_key(now);
    return result(may_have_read_the_same ? kWritten : kChanged);
  }
  if (!has_values && &then != &stored()) {
    if (!stored().exists() || was_changed_once(first, name)) return result(kChanged);
    if (then.uid != stored().uid) return {kMadeAnew, "", stored().created, was_read};
    if (read == nullptr || now == nullptr || read->written != now->written || !has_times) return result(kWritten);
  }
  if (was_read) return {};
  if (then.created > reading.latest) return {kMadeAnew, "", then.created, false};
  return is_older ? result(kUntimed) : Comparison{kWritten, std::string(name), noted.value_or(when), false};
}

Comparison ConfigHistory::compare(const Reading& reading, bool has_times) const {
  // Revisions of two resources are in one order only if one etcd has both. So they decide only where no time can.
  const auto is_later = [&](const ConfigVersion& version) {
    return reading.revision && version.revision > *reading.revision;
  };
  const auto outlasted_the_start = [&](const ConfigVersion& version, const ConfigVersion& next) {
    return version.until > reading.latest || (next.is_next && next.written == version.written && is_later(next));
  };
  std::size_t first = 0;
  while (first + 1 < versions_.size() && !outlasted_the_start(versions_[first], versions_[first + 1])) ++first;
  const ConfigVersion& then = versions_[first];
  Comparison gravest;
  if (is_later(then) && !then.is_linked && !then.keys.contains(reading.key))
    gravest = {.kind = kWrittenQuietly, .knows_what_was_read = false};
  if (!reading.key.empty())
    return std::ranges::min(gravest, compare_key(first, reading.key, reading, has_times), {}, &Comparison::kind);
  if (then.seen > reading.earliest && (!has_times || !then.has_managers)) gravest.kind = kUntimed;
  if (then.created > reading.latest) gravest = {kMadeAnew, "", then.created};
  for (const ConfigVersion* version : {&then, &stored()}) {
    for (const auto& [name, key] : version->keys) {
      if (Comparison one = compare_key(first, name, reading, has_times);
          one.kind < gravest.kind && reading.reaches(name))
        gravest = std::move(one);
    }
  }
  return gravest;
}

}  // namespace inforce::workload
