#include "kube/api/protobuf_page.h"

#include "kube/api/protobuf_wire.h"

namespace inforce::protobuf {
namespace {

// What stands before a field that is text or a message, as all of an envelope and of a list are.
struct Head {
  std::uint64_t number;
  std::uint64_t length;
  std::size_t size;
};

// None if it is not whole yet.
std::optional<Head> head_of(std::string_view bytes) {
  const char* at = bytes.data();
  try {
    const std::uint64_t key = protozero::decode_varint(&at, bytes.data() + bytes.size());
    if (static_cast<pbf_wire_type>(key % 8) != pbf_wire_type::length_delimited)
      throw protozero::unknown_pbf_wire_type_exception();
    const std::uint64_t length = protozero::decode_varint(&at, bytes.data() + bytes.size());
    return Head{key / 8, length, static_cast<std::size_t>(at - bytes.data())};
  } catch (const protozero::end_of_buffer_exception&) {
    return std::nullopt;
  }
}

}  // namespace

void PageReader::feed(std::string_view piece) {
  unread_ += piece;
  std::string_view rest = unread_;
  try {
    while (!is_broken_ && left_of_list_ != std::uint64_t{0} && step(rest)) {
    }
  } catch (const protozero::exception&) {
    is_broken_ = true;
  }
  unread_.erase(0, unread_.size() - rest.size());
}

bool PageReader::step(std::string_view& bytes) {
  if (!has_magic_) {
    has_magic_ = is_protobuf(bytes);
    if (has_magic_) bytes.remove_prefix(kMagic.size());
    return has_magic_;
  }
  const auto head = head_of(bytes);
  if (!head) return false;
  if (!left_of_list_ && head->number == 2) {
    is_broken_ = !page_.kind.ends_with("List") || head->length == 0;
    left_of_list_ = head->length;
    bytes.remove_prefix(head->size);
    return true;
  }
  if (bytes.size() - head->size < head->length) return false;
  const std::string_view value = bytes.substr(head->size, head->length);
  const std::size_t size = head->size + value.size();
  if (left_of_list_) {
    if (size > *left_of_list_) throw protozero::end_of_buffer_exception();
    *left_of_list_ -= size;
    take_from_list(head->number, value);
  } else if (head->number == 1) {
    page_.kind = field_of(value, 2);
  }
  bytes.remove_prefix(size);
  return true;
}

void PageReader::take_from_list(std::uint64_t number, std::string_view value) {
  if (number == 1) {
    page_.resource_version = field_of(value, 2);
    page_.continue_token = field_of(value, 3);
  } else if (number == 2) {
    is_broken_ = !append_json(value, item_, json_);
    item_ends_.push_back(json_.size());
  }
}

Result<ListPage> PageReader::page() {
  if (is_broken_ || left_of_list_ != std::uint64_t{0})
    return fail("the reply is broken or cut-off protobuf, or no list");
  ListPage page = page_;
  const JsonView all(json_);
  std::size_t start = 0;
  for (const std::size_t end : item_ends_) {
    page.items.push_back(all.slice(all.text().substr(start, end - start)));
    start = end;
  }
  return page;
}

std::size_t PageReader::held_bytes() const {
  return json_.size() + unread_.size() + item_ends_.size() * (sizeof(std::size_t) + sizeof(JsonView));
}

}  // namespace inforce::protobuf
