#include "kube/client/collection.h"

#include <array>

#include "base/text.h"

namespace inforce {
namespace {

constexpr std::array kPatchContentTypes{"application/merge-patch+json", "application/json-patch+json",
                                        "application/strategic-merge-patch+json", "application/apply-patch+yaml"};

Result<std::string> collection_path(const Resource& resource, std::string_view namespace_name) {
  std::string path = resource.group.empty() ? "/api" : "/apis/" + url_encode(resource.group);
  path += "/" + url_encode(resource.version);
  if (resource.scope == Resource::Scope::kNamespaced && !namespace_name.empty())
    path += "/namespaces/" + TRY(path_segment(namespace_name));
  return path + "/" + url_encode(resource.name);
}

Result<std::string> object_path(const Result<std::string>& collection, std::string_view name) {
  const std::string parent = TRY(collection);
  return parent + "/" + TRY(path_segment(name));
}

void add_parameter(Request& request, std::string_view parameter) {
  request.target += contains(request.target, "?") ? '&' : '?';
  request.target += parameter;
}

Request make_request(const char* method, const Result<std::string>& path, std::string body,
                     const RequestOptions& options) {
  if (!path) return {.fault = path.error().message};
  Request request{.method = method,
                  .target = *path,
                  .body = std::move(body),
                  .timeout = options.timeout,
                  .is_repeatable = options.is_repeatable};
  if (!options.subresource.empty()) request.target += fmt::format("/{}", options.subresource);
  if (options.is_dry_run) add_parameter(request, "dryRun=All");
  if (!options.field_manager.empty()) add_parameter(request, fmt::format("fieldManager={}", options.field_manager));
  if (options.is_strict) add_parameter(request, "fieldValidation=Strict");
  if (options.may_lag) add_parameter(request, "resourceVersion=0");
  if (options.drops_warnings) request.on_warning = [](const std::string&) {};
  return request;
}

}  // namespace

Collection::Collection(const Resource& resource, std::string_view namespace_name)
    : path_(collection_path(resource, namespace_name)) {}

Request Collection::list(std::string_view parameters) const {
  Request request = make_request("GET", path_, "", {});
  add_parameter(request, parameters);
  return request;
}

Request Collection::get(std::string_view name, const RequestOptions& options) const {
  return make_request("GET", object_path(path_, name), "", options);
}

Request Collection::create(std::string body, const RequestOptions& options) const {
  return make_request("POST", path_, std::move(body), options);
}

Request Collection::replace(std::string_view name, std::string body, const RequestOptions& options) const {
  return make_request("PUT", object_path(path_, name), std::move(body), options);
}

Request Collection::patch(std::string_view name, PatchType type, std::string body,
                          const RequestOptions& options) const {
  Request request = make_request("PATCH", object_path(path_, name), std::move(body), options);
  request.content_type = kPatchContentTypes.at(static_cast<std::size_t>(type));
  if (type == PatchType::kApply) add_parameter(request, "force=true");
  return request;
}

Request Collection::remove(std::string_view name, std::string body, const RequestOptions& options) const {
  return make_request("DELETE", object_path(path_, name), std::move(body), options);
}

Status Collection::check() const {
  TRY(path_);
  return {};
}

}  // namespace inforce
