// Writes and reads a struct as JSON from one list of its fields, so that the two can't disagree. A struct T takes part
// through a function `fields(auto& io, T& value)`, and an enum through `names_of`.
#pragma once

#include <algorithm>
#include <type_traits>

#include "areas/gc/json.h"
#include "areas/gc/results/job_record.h"

namespace inforce::gc {

class JsonWriter {
 public:
  template <class T>
  static Json write(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return spelling_of(value);
    } else if constexpr (std::is_same_v<T, Time>) {
      return format_time(value);
    } else if constexpr (std::is_aggregate_v<T>) {
      JsonWriter writer;
      fields(writer, const_cast<T&>(value));  // which only a reader changes
      return std::move(writer.json_);
    } else {
      return value;
    }
  }
  template <class T>
  static Json write(const std::optional<T>& value) {
    return value ? write(*value) : Json();
  }
  template <class T>
  static Json write(const std::vector<T>& values) {
    Json list = Json::array();
    for (const T& value : values) list.push_back(write(value));
    return list;
  }
  template <class T>
  static Json write(const Named<T>& entries) {
    Json map = Json::object();
    for (const auto& [name, value] : entries) map[name] = write(value);
    return map;
  }

  void always(const char* key, const auto& value) { json_[key] = write(value); }
  // Left out when it is empty, zero or false.
  void if_any(const char* key, const auto& value) {
    if constexpr (requires { value.empty(); }) {
      if (!value.empty()) always(key, value);
    } else if (value) {
      always(key, value);
    }
  }
  void text_or_null(const char* key, const std::string& text) { json_[key] = text.empty() ? Json() : Json(text); }
  void constant(const char* key, const char* text) { json_[key] = text; }
  // The part's fields stand among its parent's. `key` is one that it always has.
  void merged(const char* /*key*/, auto& part) {
    if (part) fields(*this, *part);
  }

 private:
  Json json_ = Json::object();
};

// A field that is absent, or of another type, keeps its default.
class JsonReader {
 public:
  template <class T>
  static void read(const Json& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const auto names = names_of(value);
      const auto found = std::ranges::find(names, text_of(json));
      if (found != names.end()) value = static_cast<T>(found - names.begin());
    } else if constexpr (std::is_same_v<T, Time>) {
      value = parse_time(text_of(json)).value_or(value);
    } else if constexpr (std::is_aggregate_v<T>) {
      JsonReader reader(json);
      fields(reader, value);
    } else if constexpr (std::is_same_v<T, bool>) {
      value = json == true;
    } else if constexpr (std::is_integral_v<T>) {
      if (json.is_number_integer()) value = json.get<T>();
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = text_of(json);
    } else {
      value = json;
    }
  }
  template <class T>
  static void read(const Json& json, std::optional<T>& value) {
    value.reset();
    if (!json.is_null() || std::is_same_v<T, Json>) read(json, value.emplace(T{}));
  }
  template <class T>
  static void read(const Json& json, std::vector<T>& values) {
    for (const Json& item : json) read(item, values.emplace_back());
  }
  template <class T>
  static void read(const Json& json, Named<T>& entries) {
    for (const auto& entry : json.items()) read(entry.value(), entries.emplace_back(entry.key(), T{}).second);
  }

  void always(const char* key, auto& value) const {
    if (json_.contains(key)) read(json_[key], value);
  }
  void if_any(const char* key, auto& value) const { always(key, value); }
  void text_or_null(const char* key, std::string& text) const { always(key, text); }
  void constant(const char* /*key*/, const char* /*text*/) const {}
  template <class T>
  void merged(const char* key, std::optional<T>& part) {
    if (json_.contains(key)) fields(*this, part.emplace(T{}));
  }

 private:
  explicit JsonReader(const Json& json) : json_(json) {}

  const Json& json_;
};

}  // namespace inforce::gc
