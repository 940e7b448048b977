#include "kube/client/crds.h"

#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/discovery.h"

namespace inforce {
namespace {

constexpr int kMostWaitsForTheCrd = 300;

}  // namespace

Value with_definition(Value stored, const Value& ours) {
  stored.set("spec", ours["spec"]);
  stored.ensure("metadata").ensure("annotations").set(kCrdVersion, ours["metadata"]["annotations"][kCrdVersion]);
  return stored;
}

Status bring_crd_up_to(Client& client, const Value& stored, const Value& ours) {
  const auto version_of = [](const Value& crd) {
    return parse_integer(crd["metadata"]["annotations"][kCrdVersion].text).value_or(0);
  };
  if (version_of(stored) >= version_of(ours)) return {};
  const auto written =
      client.fetch(Collection(resources::kCustomResourceDefinitions)
                       .create_or_replace(stored.is_set(), name_of(ours),
                                          to_json(stored.is_set() ? with_definition(stored, ours) : ours)));
  if (!written && !written.error().is_conflict()) return tl::unexpected<Error>(written.error());
  return {};
}

Status wait_until_served(Client& client, const Resource& resource) {
  auto served = discover_kind(client, resource.api_version(), std::string(resource.kind));
  for (int waits = 0; !served && waits < kMostWaitsForTheCrd && client.loop().run_for(Duration(100)); ++waits)
    served = discover_kind(client, resource.api_version(), std::string(resource.kind));
  TRY(std::move(served));
  return {};
}

Status install_crd(Client& client, const Resource& resource, const Value& ours) {
  const auto stored = TRY(Api<>(client, resources::kCustomResourceDefinitions).find(resource.full_name()));
  TRY(bring_crd_up_to(client, stored.value_or(Value{}), ours));
  return wait_until_served(client, resource);
}

}  // namespace inforce
