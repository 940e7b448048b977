// What reaches the webhook, and the manifests that `rollout simulate` reads.
#include "areas/rollout/check/step_comparison.h"
#include "areas/rollout/plan/simulate.h"
#include "areas/rollout/webhook/conversion.h"
#include "areas/rollout/webhook/review.h"
#include "kube/api/object.h"
#include "support.h"

using namespace inforce;
using namespace inforce::rollout;

void fuzz(const std::string& text) {
  if (const auto answer = review(text, "controller")) require(parse_object(answer->reply).has_value());
  if (const auto reply = convert(text)) require(parse_object(*reply).has_value());
  const auto list = parse_object(text);
  if (!list || (*list)["items"].children.empty()) return;
  std::vector<Manifest> manifests;
  for (const Value& object : (*list)["items"].children) manifests.push_back({"file", object});
  std::ignore = simulate(manifests, {8, 1, 0, 28});
  std::ignore = rollout::Pod::read(manifests[0].object);
  std::ignore = converted(converted(manifests[0].object, kAlphaVersion), kApiVersion);
  const Workload workload{.replicas = 8};
  std::ignore = compare_under_kruise(manifests[0].object, &workload, {});
  std::ignore = compare_under_argo(manifests[0].object, {});
}
