#include "areas/admission/barrier/probes/witness.h"

#include <algorithm>

#include "areas/admission/dry_run/as_new.h"
#include "areas/admission/dry_run/dry_run.h"
#include "base/document/field.h"
#include "base/text.h"
#include "kube/client/objects.h"
#include "kube/client/placement.h"

namespace inforce::admission {

Result<Manifest> read_witness(const std::string& path) {
  std::vector<Manifest> manifests = TRY(read_manifests({path}));
  if (manifests.size() > 1) return fail("{}: a witness is one object, and this is a second", manifests[1].where());
  TRY(manifests[0].root()["metadata"]["labels"].entries());
  return std::move(manifests[0]);
}

Result<Witness> place_witness(Client& client, Manifest manifest, const std::string& namespace_flag,
                              const std::vector<Manifest>& declared) {
  for (const Manifest& other : declared) {
    if (other.kind() == manifest.kind() && to_json(other.object) == to_json(manifest.object))
      return fail("{}: this is the witness, which must never be stored; keep it out of -f", other.where());
  }
  Placement placement = TRY(place(client, manifest, namespace_flag));
  TRY(in_context(manifest.where(), check_takes_dry_runs(client, placement.resource)));
  Witness witness{manifest.where(),
                  std::move(manifest.object),
                  placement.namespace_name,
                  placement.collection,
                  {placement.resource}};
  drop_server_set_fields(witness.object);
  witness.write.object_labels = to_labels(witness.object["metadata"]["labels"]);
  if (witness.namespace_name.empty()) return witness;
  const auto labels = labels_of_namespace(client, witness.namespace_name);
  if (labels) witness.write.namespace_labels = *labels;
  const bool is_declared = std::ranges::any_of(declared, [&](const Manifest& other) {
    return other.kind() == "Namespace" && name_of(other.object) == witness.namespace_name;
  });
  if (!labels && labels.error().is_not_found() && !is_declared)
    return fail("{}: its namespace {} does not exist", witness.where, quote(witness.namespace_name));
  return witness;
}

}  // namespace inforce::admission
