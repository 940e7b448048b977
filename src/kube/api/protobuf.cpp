#include "kube/api/protobuf.h"

#include <algorithm>
#include <array>

#include "base/document/json_text.h"
#include "base/time.h"
#include "kube/api/protobuf_wire.h"

namespace inforce::protobuf {
namespace {

using enum Field::Type;

constexpr std::int64_t kStartOfYear0 = -62'167'219'200;
constexpr std::int64_t kEndOfYear9999 = 253'402'300'799;

constexpr auto kNeedsNoEscape = [] {
  std::array<bool, 256> table{};
  for (char c = ' '; c <= '~'; ++c) table.at(c) = c != '"' && c != '\\';
  return table;
}();

// The Status in a reply's envelope. The envelope holds its length, so a cut shows.
std::string_view status_in(std::string_view reply) {
  reply.remove_prefix(std::min(reply.size(), kMagic.size()));
  const std::string_view object = field_of(reply, 2);
  if (field_of(field_of(reply, 1), 2) != "Status" || object.empty()) throw protozero::end_of_buffer_exception();
  return object;
}

// A label may be named "spec" too, so the depth counts.
bool owns_spec(std::string_view json) {
  int depth = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '{') ++depth;
    if (json[at] == '}') --depth;
    if (json[at] != '"') continue;
    if (depth == 1 && json.substr(at).starts_with(R"("f:spec")")) return true;
    for (++at; at < json.size() && json[at] != '"'; ++at) at += json[at] == '\\' ? 1 : 0;
  }
  return false;
}

// It follows each value with a comma, and takes the last one back when it closes a bracket.
class Writer {
 public:
  explicit Writer(std::string& json) : json_(json) {}

  void object(std::string_view bytes, const Message& message) {
    json_ += '{';
    members(bytes, message);
    close('}');
  }

 private:
  void close(char bracket) {
    if (json_.back() == ',') json_.pop_back();
    json_ += bracket;
    json_ += ',';
  }

  void key(std::string_view name) {
    json_ += '"';
    json_ += name;
    json_ += "\":";
  }

  void text(std::string_view value, char after = ',') {
    if (!std::ranges::all_of(value, [](unsigned char c) { return kNeedsNoEscape[c]; })) {
      json_ += compact(nlohmann::json(value));
    } else {
      json_ += '"';
      json_ += value;
      json_ += '"';
    }
    json_ += after;
  }

  // A server writes its fields by rising number, so those that repeat stand together.
  void members(std::string_view bytes, const Message& message) {
    auto field = message.begin();
    std::uint32_t last = 0;
    char bracket = 0;  // that the field at hand has left open
    for (Reader reader = reader_of(bytes); reader.next();) {
      if (reader.tag() < last) throw protozero::invalid_tag_exception();
      if (std::exchange(last, reader.tag()) != reader.tag() && bracket != 0) close(std::exchange(bracket, 0));
      while (field != message.end() && field->number < reader.tag()) ++field;
      if (field == message.end()) return;
      if (field->number != reader.tag()) {
        reader.skip();
      } else if (field->type == kTexts || field->type == kMessages) {
        if (std::exchange(bracket, ']') == 0) open(*field, '[');
        field->type == kTexts ? text(bytes_of(reader)) : object(bytes_of(reader), field->message);
      } else if (field->type == kTextMap || field->type == kQuantityMap) {
        if (std::exchange(bracket, '}') == 0) open(*field, '{');
        entry(*field, bytes_of(reader));
      } else {
        single(*field, reader);
      }
    }
    if (bracket != 0) close(bracket);
  }

  void open(const Field& field, char bracket) {
    key(field.name);
    json_ += bracket;
  }

  void entry(const Field& field, std::string_view bytes) {
    const std::string_view name = field_of(bytes, 1);
    if (field.keeps != nullptr && !field.keeps(name)) return;
    text(name, ':');
    text(field.type == kQuantityMap ? field_of(field_of(bytes, 2), 1) : field_of(bytes, 2));
  }

  void single(const Field& field, Reader& reader) {
    if (field.type == kInteger || field.type == kFlag) {
      const std::int64_t value = integer_of(reader);
      key(field.name);
      json_ += field.type == kInteger ? std::to_string(value) : value != 0 ? "true" : "false";
      json_ += ',';
      return;
    }
    const std::string_view bytes = bytes_of(reader);
    if (field.type == kInline) return members(bytes, field.message);
    if (bytes.empty() && field.type != kMessage) return;
    key(field.name);
    if (field.type == kMessage) object(bytes, field.message);
    if (field.type == kText) text(bytes);
    if (field.type == kTime) time(bytes);
    if (field.type == kManagedFields) json_ += owns_spec(field_of(bytes, 1)) ? R"({"f:spec":{}},)" : "{},";
  }

  void time(std::string_view bytes) {
    Reader reader = reader_of(bytes);
    const std::int64_t seconds = std::clamp(reader.next(1) ? integer_of(reader) : 0, kStartOfYear0, kEndOfYear9999);
    text(format_time(Time(std::chrono::seconds(seconds))));
  }

  std::string& json_;
};

}  // namespace

bool is_protobuf(std::string_view reply) { return reply.starts_with(kMagic); }

Status append_json(std::string_view item, const Message& message, std::string& json) {
  try {
    Writer(json).object(item, message);
  } catch (const protozero::exception&) {
    return fail("an object in the reply is broken protobuf");
  }
  json.pop_back();
  return {};
}

Result<std::string> status_to_json(std::string_view reply) {
  std::string json;
  try {
    TRY(append_json(status_in(reply), {{3, "message"}, {4, "reason"}}, json));
  } catch (const protozero::exception&) {
    return fail("the reply is no Status");
  }
  return json;
}

}  // namespace inforce::protobuf
