// Cuts JSON down to a Mask while it arrives, so that no object is ever held whole, however large its writer made it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kube/api/mask.h"

namespace inforce {

// A part that outgrows its room becomes null. Its object, like one that is nested too deep, gets a kUnreadable field.
// This follows only brackets and quotes: what it keeps is checked when that is parsed, and what it drops is not.
class Trimmer {
 public:
  // A mask with no fields lets everything through.
  explicit Trimmer(Mask mask) : root_(std::move(mask)) {}
  Trimmer(const Trimmer&) = delete;
  Trimmer& operator=(const Trimmer&) = delete;

  // Takes the next bytes of one document, and adds what it keeps to `text`.
  void feed(std::string_view bytes);
  // Makes ready for another document.
  void reset();
  // Then `text` is empty.
  [[nodiscard]] bool is_broken() const { return at_.mode == Mode::kBroken; }

  std::string text;

 private:
  enum class Mode { kBetween, kKey, kValue, kBroken };

  // A map or a list of which only some fields are kept.
  struct Frame {
    const Mask* mask;
    bool is_map;
    bool has_entries = false;
    bool has_a_stranger = false;
  };
  struct Part {
    const Mask* mask;
    std::size_t start;   // in `text`
    std::size_t frames;  // that were open before it
    std::size_t values = 0;
  };
  struct State {
    Mode mode = Mode::kBetween;
    bool has_begun = false;
    std::vector<Frame> frames;
    std::optional<Part> part;
    std::size_t object_level = 0;  // how many frames reach down to the object; 0 outside one
    std::string trouble;           // with that object
    std::string key;               // as it is spelt
    bool has_key = false;
    const Mask* field = nullptr;  // for that key
    // Within a value that is copied or dropped whole.
    bool copies = false;
    std::size_t depth = 0;
    bool is_in_string = false;
    bool is_escaped = false;
  };

  // Each returns how many bytes it took.
  std::size_t step_between(char c);
  std::size_t begin_value(char c, const Mask* mask);
  std::size_t read_key(std::string_view bytes);
  std::size_t read_value(std::string_view bytes);
  std::size_t read_string(std::string_view bytes);

  void end_key();
  void separate();
  void close(char c);
  void end_value();
  void keep_within_limits(std::size_t depth);
  void drop_part();

  Mask root_;
  State at_;
};

}  // namespace inforce
