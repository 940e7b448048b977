// One page of a list while it arrives, as JSON or as protobuf. Only the fields that are used are held.
#pragma once

#include <optional>
#include <string>

#include "kube/api/list_page.h"
#include "kube/api/protobuf_page.h"
#include "kube/api/trimmer.h"
#include "kube/client/client.h"

namespace inforce {

class IncomingPage {
 public:
  IncomingPage(const Mask& item, const protobuf::Message* protobuf_fields);

  // Has the reply to `request` collected here, in place of the last one.
  void collect(Request& request, std::size_t limit);

  // Its items are views into this.
  Result<ListPage> parse();
  // Protobuf tells it before the items. Empty if it is not known.
  [[nodiscard]] std::string_view early_continue_token() const;
  [[nodiscard]] bool is_protobuf() const { return protobuf_.has_value(); }

  [[nodiscard]] std::size_t limit() const { return limit_; }
  [[nodiscard]] bool is_too_large() const { return is_too_large_; }
  // How many items a page has room for, if they are like the `count` that this one has.
  [[nodiscard]] std::size_t room(std::size_t count) const;

 private:
  void start_over();
  Status add(std::string_view piece);

  const protobuf::Message* protobuf_fields_;
  std::size_t most_mebibytes_;
  Trimmer body_;
  std::optional<protobuf::PageReader> protobuf_;  // it writes to the same text
  std::size_t limit_ = 0;
  std::size_t sent_bytes_ = 0;  // before they were cut down
  bool is_too_large_ = false;
};

}  // namespace inforce
