#include "areas/admission/barrier/witness/witness.h"

#include <algorithm>

#include "areas/admission/dry_run/as_new.h"
#include "areas/admission/dry_run/dry_run.h"
#include "base/document/field.h"
#include "base/document/json_tree.h"
#include "base/text.h"
#include "kube/client/objects.h"
#include "kube/client/placement.h"

namespace inforce::admission {

Result<std::vector<Manifest>> read_witnesses(const std::vector<std::string>& paths,
                                             const std::vector<Manifest>& declared) {
  std::vector<Manifest> witnesses = TRY(read_manifests(paths));
  for (const Manifest& witness : witnesses) {
    TRY(witness.root()["metadata"]["labels"].entries());
    TRY(witness.root()["metadata"]["annotations"].entries());
    for (const Manifest& other : declared) {
      if (other.kind() == witness.kind() && name_of(other.object) == name_of(witness.object) &&
          to_tree(other.object) == to_tree(witness.object))
        return fail("{}: this is the witness, which must never be stored; keep it out of -f", other.where());
    }
  }
  return witnesses;
}

Result<Witness> place_witness(Client& client, Manifest manifest, const std::string& namespace_flag,
                              const std::vector<Manifest>& declared) {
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
