// What every stored object's metadata says.
#pragma once

#include <cstdint>
#include <string>

#include "base/text.h"
#include "kube/api/object.h"

namespace inforce {

struct ObjectMeta {
  std::string namespace_name;
  std::string name;
  std::string uid;
  std::string resource_version;
  std::int64_t generation = 0;
  Time created;
  bool is_deleted = false;  // but not yet gone
  std::string trouble;      // why the object can't be read; then only this much of it is to be trusted

  static ObjectMeta of(const Value& object) {
    const Value& metadata = object["metadata"];
    return {metadata["namespace"].text,
            metadata["name"].text,
            metadata["uid"].text,
            metadata["resourceVersion"].text,
            parse_integer(metadata["generation"].text).value_or(0),
            creation_of(object).value_or(Time()),
            metadata["deletionTimestamp"].is_set(),
            trouble_with(object)};
  }
};

}  // namespace inforce
