// Kubernetes' protobuf, turned into the JSON that the server would have sent for the same fields. So one reader serves
// both forms, and what it doesn't need is passed over at no cost.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "kube/api/list_page.h"

namespace inforce::protobuf {

inline constexpr std::string_view kContentType = "application/vnd.kubernetes.protobuf";

struct Field;
// The fields of a message that are kept, by rising number. The numbers are those of upstream's generated.proto.
using Message = std::vector<Field>;

struct Field {
  enum class Type {
    kText,  // left out if it is empty
    kTexts,
    kInteger,
    kFlag,
    kTime,
    kMessage,
    kMessages,
    kInline,  // a message whose fields stand among its parent's
    kTextMap,
    kQuantityMap,
    kManagedFields,  // of which only "f:spec" is kept, with nothing in it
  };

  std::uint32_t number;
  std::string_view name;
  Type type = Type::kText;
  Message message;
  bool (*keeps)(std::string_view key) = nullptr;  // of a map; none keeps all
};

bool is_protobuf(std::string_view reply);

// Reads a page of a list while it arrives, so that only one item is ever held whole.
class PageReader {
 public:
  // It writes the items to `json`, which must be empty.
  PageReader(const Message& item, std::string& json) : item_(item), json_(json) {}

  void feed(std::string_view piece);
  // Fails unless one whole list has come. Its items are views into `json`.
  Result<ListPage> page();
  // A server writes it before the items.
  [[nodiscard]] std::string_view continue_token() const { return page_.continue_token; }
  [[nodiscard]] std::size_t held_bytes() const;

 private:
  // Takes what comes next off `bytes`. Returns false if that is not whole yet.
  bool step(std::string_view& bytes);
  void take_from_list(std::uint64_t number, std::string_view value);

  const Message& item_;
  std::string& json_;
  std::string unread_;
  std::vector<std::size_t> item_ends_;  // in `json`
  ListPage page_;
  std::optional<std::uint64_t> left_of_list_;  // bytes, once it has begun
  bool has_magic_ = false;
  bool is_broken_ = false;
};

// Replaces what `json` holds.
Status to_json(std::string_view item, const Message& message, std::string& json);

// The reason and the message of a reply that is a Status.
Result<std::string> status_to_json(std::string_view reply);

}  // namespace inforce::protobuf
