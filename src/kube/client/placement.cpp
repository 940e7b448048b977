#include "kube/client/placement.h"

#include "base/text.h"

namespace inforce {

Result<Placement> place(Client& client, const Manifest& manifest, const std::string& namespace_flag) {
  Placement placement{
      TRY(in_context(manifest.where(), discover_kind(client, manifest.api_version(), manifest.kind())))};
  if (placement.resource.is_namespaced) {
    const Field field = manifest.root()["metadata"]["namespace"];
    const std::string own = TRY(field.text());
    if (!own.empty() && !namespace_flag.empty() && own != namespace_flag)
      return field.error(fmt::format("is {}, but -n says {}", quote(own), quote(namespace_flag)));
    placement.namespace_name = !own.empty()              ? own
                               : !namespace_flag.empty() ? namespace_flag
                                                         : client.default_namespace();
  }
  placement.collection = Collection(placement.resource.resource(), placement.namespace_name);
  TRY(in_context(manifest.where(), placement.collection.check()));
  return placement;
}

}  // namespace inforce
