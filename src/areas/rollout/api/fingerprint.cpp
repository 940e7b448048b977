#include "areas/rollout/api/fingerprint.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/quantity.h"

namespace inforce::rollout {
namespace {

constexpr std::size_t kLength = 14;

bool holds_quantities(std::string_view key) {
  return key == "limits" || key == "requests" || key == "overhead" || key == "sizeLimit" || key == "divisor";
}

void spell(const Value& node, bool is_quantity, std::string& out) {
  std::vector<const Value*> children;
  for (const Value& child : node.children) {
    // Servers differ in whether they write a null creationTimestamp.
    const bool is_hash = node.key == "labels" && child.key == kHashLabel;
    if (child.is_set() && !is_hash) children.push_back(&child);
  }
  std::ranges::stable_sort(children, {}, [](const Value* child) -> const std::string& { return child->key; });
  const auto quantity = is_quantity ? Quantity::parse(node.text) : tl::unexpected(Error{});
  const std::string text = quantity ? quantity->exact_text() : node.text;
  out += fmt::format("{}:{}{}:{}(", node.key.size(), node.key, text.size(), text);
  const bool is_free_form = node.key == "labels" || node.key == "annotations";
  for (const Value* child : children)
    spell(*child, is_quantity || (!is_free_form && holds_quantities(child->key)), out);
  out += ')';
}

}  // namespace

std::string fingerprint_of(const Value& pod_template) {
  std::string spelt;
  for (const char* part : {"metadata", "spec"}) spell(pod_template[part], false, spelt);
  return digest_of(spelt);
}

std::string digest_of(std::string_view spelt) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(spelt.data()), spelt.size(), digest.data());
  // With no vowels, it spells no word.
  constexpr std::string_view kLetters = "bcdfghjklmnpqrstvwxz2456789";
  std::string text;
  for (std::size_t index = 0; index < kLength; ++index) text += kLetters[digest.at(index) % kLetters.size()];
  return text;
}

}  // namespace inforce::rollout
