// A store that a watch keeps current.
#pragma once

#include "base/text.h"
#include "kube/runtime/store.h"
#include "kube/runtime/watcher.h"

namespace inforce {

template <class T>
class Cache : public Store<T> {
 public:
  Cache(Client& client, ListQuery query, typename Store<T>::Handler handler,
        std::function<void(const ApiError&)> on_error)
      : Store<T>(std::move(handler)),
        watcher_(client, std::move(query),
                 {.on_list_start = [this] { this->begin_list(); },
                  .on_object = [this](WatchEvent::Type type, JsonView object) { return this->take(type, object); },
                  .on_listed = [this] { this->end_list(); },
                  .on_error = std::move(on_error)}) {}

  [[nodiscard]] bool is_stuck() const { return watcher_.is_stuck(); }

  // Whether the write that gave this resourceVersion shows here. Within one resource, versions are rising numbers.
  [[nodiscard]] bool has_reached(const std::string& version) const {
    const auto wanted = parse_integer(version);
    const auto reached = parse_integer(watcher_.resource_version());
    return !wanted || !reached || *reached >= *wanted;
  }

 private:
  Watcher watcher_;
};

}  // namespace inforce
