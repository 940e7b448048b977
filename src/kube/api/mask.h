// Which parts of an object are read, and how much room each gets.
#pragma once

#include <string>
#include <vector>

namespace inforce {

enum class Room {
  kSmall,       // 64 KiB of JSON, and 2,000 values
  kLarge,       // 1 MiB, and 30,000 values
  kWhole,       // 2 MiB, and 100,000 values: all the annotations that a server takes
  kExpendable,  // small, and the object can be read without it
};

struct Mask {
  std::string key;
  std::vector<Mask> fields;  // none stands for all that is below. A list's elements each get the list's mask
  Room room = Room::kSmall;
  bool is_object = false;         // a Kubernetes object starts here, or a list of them
  bool names_a_stranger = false;  // the first other key is kept too, as null, so that a slip can be named

  // An object's namespace, name, UID and resourceVersion.
  static Mask of_identity();

  // Adds the part at that path, whole, and returns it.
  Mask& keep(const std::vector<std::string>& path);
  void keep(const std::vector<std::string>& parent, const std::vector<std::string>& keys);
  // A part that was added before.
  Mask& at(const std::vector<std::string>& path);
  // This, as the field of a list or an event that has that key.
  [[nodiscard]] Mask under(std::string field) const;
};

}  // namespace inforce
