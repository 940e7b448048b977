// The requests for the objects of one resource. No other file spells their paths, verbs or patch types.
#pragma once

#include <string>
#include <string_view>

#include "kube/api/resource.h"
#include "kube/client/client.h"

namespace inforce {

enum class PatchType { kMerge, kJson, kStrategic, kApply };  // an apply takes over the fields of other managers

// The name under which a write of ours stands in managedFields, unless it has one of its own.
inline constexpr std::string_view kFieldManager = "inforce";

struct RequestOptions {
  std::string_view subresource;
  std::string_view field_manager;
  bool is_dry_run = false;
  bool is_strict = false;  // an unknown field is an error
  bool may_lag = false;    // it is read from the server's cache
  Duration timeout{};
  bool is_repeatable = false;
  bool drops_warnings = false;
};

// A request for a name that would lead to another object fails, and is never sent.
class Collection {
 public:
  Collection() = default;
  // An empty namespace stands for all.
  explicit Collection(const Resource& resource, std::string_view namespace_name = "");

  [[nodiscard]] Request list(std::string_view parameters) const;
  [[nodiscard]] Request get(std::string_view name, const RequestOptions& options = {}) const;
  [[nodiscard]] Request create(std::string body, const RequestOptions& options = {}) const;
  [[nodiscard]] Request replace(std::string_view name, std::string body, const RequestOptions& options = {}) const;
  [[nodiscard]] Request patch(std::string_view name, PatchType type, std::string body,
                              const RequestOptions& options = {}) const;
  // `body` holds the DeleteOptions, if any.
  [[nodiscard]] Request remove(std::string_view name, std::string body = "", const RequestOptions& options = {}) const;

  [[nodiscard]] Request create_or_replace(bool exists, std::string_view name, std::string body,
                                          const RequestOptions& options = {}) const {
    return exists ? replace(name, std::move(body), options) : create(std::move(body), options);
  }

  // Fails if the namespace can't be the name of one.
  Status check() const;

 private:
  Result<std::string> path_;
};

// The one that holds a typed object.
template <class T>
Collection collection_of(const T& object) {
  return Collection(T::kResource, object.meta.namespace_name);
}

}  // namespace inforce
