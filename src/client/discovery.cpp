#include "client/discovery.h"

#include <algorithm>

#include "base/field.h"
#include "base/text.h"
#include "client/fan_out.h"

namespace inforce {
namespace {

// An aggregated API whose server hangs must not hold up the rest for long.
constexpr Duration kGroupTimeout = std::chrono::seconds(15);

struct GroupVersion {
  std::string group;
  std::string version;
};

Result<std::vector<GroupVersion>> parse_groups(std::string body) {
  const Node document = TRY(read_document("/apis", std::move(body)));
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
  const Node document = TRY(read_document("reply", TRY(std::move(body))));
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
  const auto groups = parse_groups(TRY(client.fetch({.target = "/apis"})));
  if (!groups) return tl::unexpected(ApiError{groups.error()});

  std::vector<Result<std::vector<ApiResource>>> replies(groups->size());
  fan_out(client.loop(), groups->size(), [&](std::size_t index, const Finished& finished) {
    const GroupVersion& owner = (*groups)[index];
    const std::string target = owner.group.empty()
                                   ? "/api/v1"
                                   : fmt::format("/apis/{}/{}", url_encode(owner.group), url_encode(owner.version));
    client.fetch({.target = target, .timeout = kGroupTimeout}, [&, index, finished](ApiResult<std::string> body) {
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

}  // namespace inforce
