#include "kube/client/discovery.h"

#include <algorithm>

#include "base/document/field.h"
#include "base/text.h"
#include "kube/client/fan_out.h"

namespace inforce {
namespace {

// An aggregated API whose server hangs must not hold up the rest for long.
constexpr Duration kGroupTimeout = std::chrono::seconds(15);

struct GroupVersion {
  std::string group;
  std::string version;

  [[nodiscard]] std::string path() const {
    return group.empty() ? "/api/" + url_encode(version)
                         : fmt::format("/apis/{}/{}", url_encode(group), url_encode(version));
  }
};

Result<std::vector<GroupVersion>> parse_groups(std::string body) {
  const Value document = TRY(read_document("/apis", std::move(body)));
  if (document.find("groups") == nullptr) return fail("/apis: the reply is not a list of API groups");
  std::vector<GroupVersion> all{{"", "v1"}};
  for (const Field& group : TRY(Field("/apis", document)["groups"].list())) {
    const std::string name = TRY(group["name"].required_text());
    const std::string preferred = TRY(group["preferredVersion"]["version"].text());
    if (!preferred.empty()) all.push_back({name, preferred});
    for (const Field& entry : TRY(group["versions"].list())) {
      if (const std::string version = TRY(entry["version"].required_text()); version != preferred)
        all.push_back({name, version});
    }
  }
  return all;
}

Result<std::vector<ApiResource>> parse_resources(const GroupVersion& owner, ApiResult<std::string> body) {
  const Value document = TRY(read_document("reply", TRY(std::move(body))));
  if (document.find("resources") == nullptr) return fail("the reply is not a list of resources");
  std::vector<ApiResource> resources;
  for (const Field& entry : TRY(Field("reply", document)["resources"].list())) {
    ApiResource resource{.group = owner.group, .version = owner.version};
    resource.name = TRY(entry["name"].required_text());
    resource.kind = TRY(entry["kind"].text());
    resource.is_namespaced = TRY(entry["namespaced"].boolean());
    resource.verbs = TRY(entry["verbs"].text_list());
    resource.aliases = TRY(entry["shortNames"].text_list());
    if (resource.name.find('/') == std::string::npos) {
      const std::string singular = TRY(entry["singularName"].text());
      resource.aliases.push_back(singular.empty() ? lowercase(resource.kind) : singular);
    }
    resources.push_back(std::move(resource));
  }
  return resources;
}

}  // namespace

const ApiResource* Discovery::find(std::string_view name) const {
  const std::string wanted = lowercase(name);
  const auto dot = wanted.find('.');
  const std::string bare = wanted.substr(0, dot);
  const auto found = std::ranges::find_if(resources, [&](const ApiResource& resource) {
    return (dot == std::string::npos || resource.group == wanted.substr(dot + 1)) &&
           (resource.name == bare || std::ranges::find(resource.aliases, bare) != resource.aliases.end());
  });
  return found == resources.end() ? nullptr : &*found;
}

ApiResult<Discovery> discover(Client& client) {
  const auto groups = parse_groups(TRY(client.fetch({.target = "/apis", .is_shared = true})));
  if (!groups) return tl::unexpected(ApiError{{groups.error().message, true}});

  std::vector<Result<std::vector<ApiResource>>> replies(groups->size());
  fan_out(client.loop(), groups->size(), [&](std::size_t index, const Finished& finished) {
    client.start_fetch({.target = (*groups)[index].path(), .timeout = kGroupTimeout, .is_shared = true},
                       [&, index, finished](ApiResult<std::string> body) {
                         replies[index] = parse_resources((*groups)[index], std::move(body));
                         finished();
                       });
  });

  Discovery discovery;
  for (std::size_t index = 0; index < replies.size(); ++index) {
    const GroupVersion& owner = (*groups)[index];
    if (replies[index]) {
      std::ranges::move(*replies[index], std::back_inserter(discovery.resources));
    } else {
      discovery.failed[owner.group.empty() ? owner.version : owner.group + "/" + owner.version] =
          replies[index].error().message;
    }
  }
  return discovery;
}

ApiResult<ApiResource> discover_kind(Client& client, std::string_view api_version, std::string_view kind) {
  const auto parts = split(api_version, '/');
  const GroupVersion owner{std::string(parts.size() > 1 ? parts.front() : ""), std::string(parts.back())};
  const auto absent = tl::unexpected(
      ApiError{{fmt::format("the cluster serves no kind {} in {}", quote(kind), quote(api_version))}, 404});
  if (parts.size() > 2 || !path_segment(parts.front()) || !path_segment(parts.back())) return absent;
  auto body = client.fetch({.target = owner.path(), .timeout = kGroupTimeout, .is_shared = true});
  if (!body) return body.error().is_not_found() ? absent : tl::unexpected(body.error());
  for (ApiResource& resource : TRY(from_reply(parse_resources(owner, std::move(body))))) {
    if (resource.kind == kind && !contains(resource.name, "/")) return std::move(resource);
  }
  return absent;
}

ApiResult<bool> serves(Client& client, const Resource& resource, std::string_view subresource) {
  const GroupVersion owner{std::string(resource.group), std::string(resource.version)};
  auto body = client.fetch({.target = owner.path(), .timeout = kGroupTimeout, .is_shared = true});
  if (!body && body.error().is_not_found()) return false;
  if (!body) return tl::unexpected(body.error());
  const std::string name = fmt::format("{}{}{}", resource.name, subresource.empty() ? "" : "/", subresource);
  const std::vector<ApiResource> served = TRY(from_reply(parse_resources(owner, std::move(body))));
  return std::ranges::find(served, name, &ApiResource::name) != served.end();
}

}  // namespace inforce
