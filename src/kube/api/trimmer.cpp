#include "kube/api/trimmer.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/document/json_text.h"
#include "base/text.h"
#include "kube/api/object.h"

namespace inforce {
namespace {

using Json = nlohmann::json;

// How far a part may overrun its room before that is noticed.
constexpr std::size_t kStride = std::size_t{16} << 10;
constexpr std::size_t kLongestKey = 512;

struct Limit {
  std::size_t kibibytes;
  std::size_t values;
};

Limit limit_of(Room room) {
  if (room == Room::kWhole) return {2048, 100'000};
  return room == Room::kLarge ? Limit{1024, 30'000} : Limit{64, 2000};
}

std::string unescaped(const std::string& key) {
  const Json parsed = parse_tree('"' + key + '"');
  return parsed.is_string() ? parsed.get<std::string>() : key;
}

}  // namespace

void Trimmer::reset() {
  at_ = {};
  text.clear();
}

void Trimmer::feed(std::string_view bytes) {
  if (root_.fields.empty()) {
    text += bytes;
    return;
  }
  while (!bytes.empty() && at_.mode != Mode::kBroken) {
    if (at_.mode == Mode::kBetween) {
      bytes.remove_prefix(step_between(bytes.front()));
    } else {
      const std::string_view piece = bytes.substr(0, kStride);
      bytes.remove_prefix(at_.mode == Mode::kKey ? read_key(piece) : read_value(piece));
    }
  }
  if (at_.mode == Mode::kBroken) text.clear();
}

std::size_t Trimmer::step_between(char c) {
  if (c == ',' || c == ':' || c == ' ' || c == '\n' || c == '\r' || c == '\t') return 1;
  const bool closes = c == '}' || c == ']';
  if (at_.frames.empty()) {
    if (c == '{' && !std::exchange(at_.has_begun, true)) return begin_value(c, &root_);
    at_.mode = Mode::kBroken;
  } else if (closes) {
    close(c);
  } else if (!at_.frames.back().is_map) {
    separate();
    return begin_value(c, at_.frames.back().mask);
  } else if (std::exchange(at_.has_key, false)) {
    return begin_value(c, at_.field);
  } else {
    at_.key.clear();
    at_.is_in_string = true;
    at_.mode = c == '"' ? Mode::kKey : Mode::kBroken;
  }
  return 1;
}

std::size_t Trimmer::begin_value(char c, const Mask* mask) {
  const bool is_sifted = mask != nullptr && !mask->fields.empty() && (c == '{' || c == '[');
  if (mask != nullptr && !at_.part) {
    // A sifted map is bounded by its fields, and a list of objects by its page.
    const bool needs_no_room = is_sifted && (c == '{' || (mask->is_object && at_.frames.back().is_map));
    if (!needs_no_room) at_.part = Part{mask, text.size(), at_.frames.size()};
  }
  if (!is_sifted) {
    at_.mode = Mode::kValue;
    at_.copies = mask != nullptr;
    return 0;
  }
  at_.frames.push_back({mask, c == '{'});
  if (c == '{' && mask->is_object && !at_.part) at_.object_level = at_.frames.size();
  text += c;
  keep_within_limits(0);
  return 1;
}

std::size_t Trimmer::read_string(std::string_view bytes) {
  std::size_t used = 0;
  while (used < bytes.size() && at_.is_in_string) {
    if (!std::exchange(at_.is_escaped, false)) {
      while (used < bytes.size() && bytes[used] != '"' && bytes[used] != '\\') ++used;
      if (used == bytes.size()) break;
      at_.is_in_string = at_.is_escaped = bytes[used] == '\\';
    }
    ++used;
  }
  return used;
}

std::size_t Trimmer::read_key(std::string_view bytes) {
  const std::size_t used = read_string(bytes);
  at_.key += bytes.substr(0, std::min(at_.is_in_string ? used : used - 1, kLongestKey - at_.key.size()));
  if (!at_.is_in_string) end_key();
  return used;
}

void Trimmer::end_key() {
  at_.mode = Mode::kBetween;
  at_.has_key = true;
  if (at_.key.size() == kLongestKey) at_.key = "(a very long key)";
  Frame& frame = at_.frames.back();
  const std::vector<Mask>& fields = frame.mask->fields;
  const auto found = contains(at_.key, "\\") ? std::ranges::find(fields, unescaped(at_.key), &Mask::key)
                                             : std::ranges::find(fields, at_.key, &Mask::key);
  at_.field = found != fields.end() ? &*found : nullptr;
  if (at_.field == nullptr &&
      (!frame.mask->names_a_stranger || at_.key == kUnreadable || std::exchange(frame.has_a_stranger, true)))
    return;
  separate();
  text.append("\"").append(at_.key).append(at_.field != nullptr ? "\":" : "\":null");
}

std::size_t Trimmer::read_value(std::string_view bytes) {
  std::size_t used = 0;
  std::size_t values = 0;
  std::size_t deepest = 0;
  bool has_ended = false;
  while (used < bytes.size() && !has_ended) {
    if (at_.is_in_string) {
      used += read_string(bytes.substr(used));
      has_ended = !at_.is_in_string && at_.depth == 0;
      continue;
    }
    const char c = bytes[used];
    if (c == '"') {
      at_.is_in_string = true;
    } else if (c == '{' || c == '[') {
      deepest = std::max(deepest, ++at_.depth);
      ++values;
    } else if (c == ',' || c == '}' || c == ']') {
      if (at_.depth == 0) {  // it follows a number or a word
        has_ended = true;
        break;
      }
      values += c == ',' ? 1 : 0;
      has_ended = c != ',' && --at_.depth == 0;
    }
    ++used;
  }
  if (at_.copies) {
    text += bytes.substr(0, used);
    at_.part->values += values;
  }
  if (has_ended) at_.mode = Mode::kBetween;
  keep_within_limits(deepest);
  if (at_.mode == Mode::kBetween) end_value();
  return used;
}

void Trimmer::separate() {
  if (std::exchange(at_.frames.back().has_entries, true)) text += ',';
  if (at_.part) ++at_.part->values;
}

void Trimmer::close(char c) {
  if (at_.has_key || at_.frames.back().is_map != (c == '}')) {
    at_.mode = Mode::kBroken;
    return;
  }
  if (at_.frames.size() == at_.object_level) {
    if (!at_.trouble.empty()) {
      separate();
      text += fmt::format("\"{}\":{}", kUnreadable, compact(Json(std::exchange(at_.trouble, ""))));
    }
    at_.object_level = 0;
  }
  at_.frames.pop_back();
  text += c;
  keep_within_limits(0);
  if (at_.mode == Mode::kBetween) end_value();
}

void Trimmer::end_value() {
  if (at_.part && at_.part->frames == at_.frames.size()) at_.part.reset();
}

// `depth` is how far the text has gone below the last frame.
void Trimmer::keep_within_limits(std::size_t depth) {
  const bool is_in_an_object = at_.object_level > 0;
  const bool is_too_deep = at_.frames.size() + depth >= at_.object_level + kDeepestObject;
  if (is_too_deep && is_in_an_object) at_.trouble = too_deep();
  if (!at_.part) return;
  const Limit limit = limit_of(at_.part->mask->room);
  const bool is_too_large = text.size() - at_.part->start > limit.kibibytes << 10U || at_.part->values > limit.values;
  if (is_too_large && is_in_an_object && at_.trouble.empty() && at_.part->mask->room != Room::kExpendable) {
    std::string path;
    for (std::size_t level = at_.object_level; level < at_.part->frames; ++level)
      path += at_.frames[level].mask->key + ".";
    at_.trouble = fmt::format("its {}{} is larger than {} KiB or {} values", path, at_.part->mask->key, limit.kibibytes,
                              limit.values);
  }
  if (is_too_large || is_too_deep) drop_part();
}

void Trimmer::drop_part() {
  text.resize(at_.part->start);
  text += "null";
  at_.depth += at_.frames.size() - at_.part->frames;
  at_.frames.resize(at_.part->frames);
  at_.part.reset();
  at_.copies = at_.has_key = false;
  if (at_.depth > 0) at_.mode = Mode::kValue;
}

}  // namespace inforce
