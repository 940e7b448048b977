// What the readers of API objects share. It pulls in simdjson, so include it from .cpp files only.
#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

#include "kube/api/json_view.h"

namespace inforce::json {

using LazyValue = simdjson::ondemand::value;
using Parser = simdjson::ondemand::parser;

static_assert(JsonView::kPadding >= simdjson::SIMDJSON_PADDING);

inline simdjson::ondemand::document open(Parser& parser, JsonView json) {
  return parser.iterate(json.text().data(), json.text().size(), json.text().size() + JsonView::kPadding);
}

inline bool is_null(LazyValue& value) { return value.type() == simdjson::ondemand::json_type::null; }

// Calls visit(key, value) for each field that is not null. These throw simdjson_error.
template <class Object, class Visit>
void for_each_field(Object&& object, Visit visit) {
  for (simdjson::ondemand::field field : object.get_object()) {
    const std::string_view key = field.unescaped_key();
    if (!is_null(field.value())) visit(key, field.value());
  }
}

template <class Visit>
void for_each_element(LazyValue& array, Visit visit) {
  for (LazyValue element : array.get_array()) visit(element);
}

}  // namespace inforce::json
