// Single fields of protobuf. protozero reports by exceptions, so all here do. It only asserts that a field has the type
// that is asked for.
#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>

namespace inforce::protobuf {

using protozero::pbf_wire_type;
using Reader = protozero::pbf_reader;

inline constexpr std::string_view kMagic{"k8s\0", 4};

inline std::string_view bytes_of(Reader& reader) {
  if (reader.wire_type() != pbf_wire_type::length_delimited) throw protozero::unknown_pbf_wire_type_exception();
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

inline std::int64_t integer_of(Reader& reader) {
  if (reader.wire_type() != pbf_wire_type::varint) throw protozero::unknown_pbf_wire_type_exception();
  return reader.get_int64();
}

inline Reader reader_of(std::string_view message) { return {message.data(), message.size()}; }

// Empty if it is absent.
inline std::string_view field_of(std::string_view message, std::uint32_t number) {
  Reader reader = reader_of(message);
  return reader.next(number) ? bytes_of(reader) : "";
}

}  // namespace inforce::protobuf
