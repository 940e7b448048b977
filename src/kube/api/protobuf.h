// Kubernetes' protobuf, turned into the JSON that the server would have sent for the same fields. So one reader serves
// both forms, and what it doesn't need is passed over at no cost.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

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

// If it fails, `json` may end in a part of the item.
Status append_json(std::string_view item, const Message& message, std::string& json);

// The reason and the message of a reply that is a Status.
Result<std::string> status_to_json(std::string_view reply);

}  // namespace inforce::protobuf
