// Typed calls on the objects of one resource. Each waits for its reply, so none is for use inside a callback.
#pragma once

#include <optional>
#include <type_traits>
#include <vector>

#include "kube/client/objects.h"

namespace inforce {

// T is Value, for whole objects of any kind. Or it says where it lives, which fields it needs and how it is read:
// T::kResource, T::mask() and T::read(const Value&).
template <class T = Value>
class Api {
 public:
  // An empty namespace stands for all.
  explicit Api(Client& client, std::string_view namespace_name = "") : Api(client, T::kResource, namespace_name) {}
  Api(Client& client, const Resource& resource, std::string_view namespace_name = "")
      : Api(client, Collection(resource, namespace_name)) {}
  Api(Client& client, Collection collection) : client_(client), collection_(std::move(collection)) {}

  ApiResult<T> get(std::string_view name, Mask mask = usual_mask()) const {
    return read(TRY(fetch_object(client_, collection_.get(name), std::move(mask))));
  }

  // Like get, but an object that doesn't exist is no error.
  ApiResult<std::optional<T>> find(std::string_view name) const {
    auto found = get(name);
    if (!found && found.error().is_not_found()) return std::nullopt;
    return TRY(std::move(found));
  }

  ApiResult<std::vector<T>> list(ListQuery query = {}) const {
    query.collection = collection_;
    if (query.mask.fields.empty()) query.mask = usual_mask();
    return list_as<T>(client_, query, &read);
  }

  ApiResult<void> patch(std::string_view name, PatchType type, std::string body,
                        const RequestOptions& options = {}) const {
    TRY(client_.fetch(collection_.patch(name, type, std::move(body), options)));
    return {};
  }

  ApiResult<void> remove(std::string_view name) const {
    TRY(client_.fetch(collection_.remove(name)));
    return {};
  }

 private:
  static Mask usual_mask() {
    if constexpr (std::is_same_v<T, Value>) {
      return {};
    } else {
      return T::mask();
    }
  }

  static T read(Value&& object) {
    if constexpr (std::is_same_v<T, Value>) {
      return std::move(object);
    } else {
      return T::read(object);
    }
  }

  Client& client_;
  Collection collection_;
};

}  // namespace inforce
