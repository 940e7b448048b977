#include "kube/api/mask.h"

#include <algorithm>

namespace inforce {

Mask Mask::of_identity() {
  Mask mask{.is_object = true};
  mask.keep({"metadata"}, {"namespace", "name", "uid", "resourceVersion"});
  return mask;
}

Mask& Mask::keep(const std::vector<std::string>& path) {
  Mask* place = this;
  for (const std::string& step : path) {
    const auto found = std::ranges::find(place->fields, step, &Mask::key);
    if (found != place->fields.end() && found->fields.empty()) return *found;
    place = found != place->fields.end() ? &*found : &place->fields.emplace_back(Mask{step});
  }
  place->fields.clear();
  return *place;
}

void Mask::keep(const std::vector<std::string>& parent, const std::vector<std::string>& keys) {
  std::vector<std::string> path = parent;
  path.emplace_back();
  for (const std::string& last : keys) {
    path.back() = last;
    keep(path);
  }
}

Mask& Mask::at(const std::vector<std::string>& path) {
  Mask* place = this;
  for (const std::string& step : path) place = &*std::ranges::find(place->fields, step, &Mask::key);
  return *place;
}

Mask Mask::under(std::string field) const {
  Mask copy = *this;
  copy.key = std::move(field);
  return copy;
}

}  // namespace inforce
