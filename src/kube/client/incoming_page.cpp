#include "kube/client/incoming_page.h"

#include <algorithm>

namespace inforce {
namespace {

// What we drop still costs the server time, and it gives a list only a minute.
constexpr std::size_t kMostSentBytes = std::size_t{64} << 20;

Mask mask_for_page(const Mask& item) {
  if (item.fields.empty()) return {};
  return {.fields = {{"kind"}, {"metadata"}, item.under("items")}};
}

}  // namespace

IncomingPage::IncomingPage(const Mask& item, const protobuf::Message* protobuf_fields)
    : protobuf_fields_(protobuf_fields), most_mebibytes_(item.fields.empty() ? 16 : 4), body_(mask_for_page(item)) {
  body_.text.reserve((most_mebibytes_ << 20) + JsonView::kPadding);  // only the part in use takes memory
}

void IncomingPage::collect(Request& request, std::size_t limit) {
  limit_ = limit;
  start_over();
  request.on_try = [this] { start_over(); };
  request.on_body = [this](std::string_view piece) { return add(piece); };
}

void IncomingPage::start_over() {
  body_.reset();
  protobuf_.reset();
  sent_bytes_ = 0;
  is_too_large_ = false;
}

Status IncomingPage::add(std::string_view piece) {
  // Protobuf starts with "k8s", and no JSON starts with that letter.
  if (sent_bytes_ == 0 && protobuf_fields_ != nullptr && piece.starts_with('k'))
    protobuf_.emplace(*protobuf_fields_, body_.text);
  protobuf_ ? protobuf_->feed(piece) : body_.feed(piece);
  sent_bytes_ += piece.size();
  const std::size_t held = protobuf_ ? protobuf_->held_bytes() : body_.text.size();
  const bool holds_too_much = held > most_mebibytes_ << 20;
  is_too_large_ = holds_too_much || (sent_bytes_ > kMostSentBytes && (limit_ > 1 || is_protobuf()));
  if (!is_too_large_) return {};
  return fail("a page of the list is larger than {} MiB", holds_too_much ? most_mebibytes_ : kMostSentBytes >> 20);
}

Result<ListPage> IncomingPage::parse() { return protobuf_ ? protobuf_->page() : parse_list_page(JsonView(body_.text)); }

std::string_view IncomingPage::early_continue_token() const {
  return protobuf_ ? protobuf_->continue_token() : std::string_view();
}

std::size_t IncomingPage::room(std::size_t count) const {
  // A quarter of each bound, as later items may be larger.
  return std::min((most_mebibytes_ << 20) / 4 * count / body_.text.size(), kMostSentBytes / 4 * count / sent_bytes_);
}

}  // namespace inforce
