#include "areas/gc/plan/marks.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inforce::gc {
namespace {

constexpr const char* kStoredByResults = "results.tekton.dev/stored";

// Its finalizer is no protection: Results gives that up after a deadline, stored or not.
bool waits_for_tekton_results(const Value& metadata) {
  return metadata["annotations"][kStoredByResults].text != "true" &&
         std::ranges::any_of(metadata["finalizers"].children,
                             [](const Value& name) { return name.text.starts_with("results.tekton.dev/"); });
}

}  // namespace

// Whoever wrote "yes" there, or made it a label, meant to keep it too.
bool is_marked_to_keep(const Value& metadata) {
  return std::ranges::any_of(std::array{"annotations", "labels"}, [&](const char* map) {
    const Value& keep = metadata[map][kKeepAnnotation];
    return keep.is_set() && lowercase(keep.text) != "false";
  });
}

std::string hold_of(const Value& object) {
  const Value& metadata = object["metadata"];
  if (is_marked_to_keep(metadata)) return fmt::format("is marked {}", kKeepAnnotation);
  if (!trouble_with(object).empty()) return "can't be read: " + trouble_with(object);
  if (waits_for_tekton_results(metadata)) return "is claimed by Tekton Results, which has not stored it";
  if (metadata["labels"][kArchivingLabel].text == "Pending") return "waits for Argo's archive";
  return "";
}

Mask mask_for_marks() {
  Mask mask = Mask::of_identity();
  mask.keep({"metadata"}, {"finalizers", "deletionTimestamp"});
  mask.keep({"metadata", "ownerReferences"}).room = Room::kLarge;
  mask.keep({"metadata", "annotations"}, {std::string(kKeepAnnotation), kStoredByResults});
  mask.keep({"metadata", "labels"}, {std::string(kKeepAnnotation), kArchivingLabel});
  return mask;
}

}  // namespace inforce::gc
