// Reads a page of a list while it arrives, so that only one item is ever held whole.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/api/list_page.h"
#include "kube/api/protobuf.h"

namespace inforce::protobuf {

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

}  // namespace inforce::protobuf
