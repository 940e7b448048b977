// Builds documents from a parser's events, and keeps them within document.h's limits. Private to base/.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/document/document.h"

namespace inforce {

class DocumentBuilder {
 public:
  DocumentBuilder(TextReader& input, const DocumentHandler& handler) : input_(input), handler_(handler) {}

  // The parser takes its text from here, so that an endless token meets the limit too.
  Result<std::string_view> take_text(std::size_t most, int line);

  Status scalar(Value node, const std::string& anchor = {}, bool is_merge_key = false);
  Status open(Value::Kind kind, int line, std::string anchor = {});
  Status close();
  Status alias(const std::string& anchor, int line);

  [[nodiscard]] tl::unexpected<Error> error_at(int line, std::string_view cause) const;

 private:
  struct Frame {
    Value node;
    std::string anchor;
    std::optional<std::string> key;  // of the map entry whose value comes next
    int key_line = 0;
    bool key_is_merge = false;
    std::vector<Value> merged;
    std::size_t held_before = 0;
  };

  Status hold(std::size_t bytes, int line);
  Status remember(const std::string& anchor, const Value& node);
  Status place(Value node, std::size_t held_before, bool is_merge_key);
  Status place_in_map(Frame& map, Value node, bool is_merge_key);
  Status finish_map(Frame& map);
  [[nodiscard]] bool is_in_items() const;

  TextReader& input_;
  const DocumentHandler& handler_;
  std::string_view unread_;
  std::vector<Frame> open_;
  std::map<std::string, Value> anchors_;
  std::size_t text_taken_ = 0;       // since the last document or item was handed over
  std::size_t held_ = 0;             // by the tree
  std::size_t anchored_ = 0;         // by anchors_
  std::size_t aliased_ = 0;          // by all aliases so far
  std::size_t alias_allowance_ = 0;  // grows with the text, so that no run of small bombs adds up
};

Status parse_yaml(DocumentBuilder& builder);
Status parse_json(DocumentBuilder& builder);

}  // namespace inforce
