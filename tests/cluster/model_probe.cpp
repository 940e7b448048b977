// Shows the tests what the models of the built-in controllers make of a workload. It reads a line for each case. For
// {"deployment": ..., "sets": [...]} it prints each set's name and replicas, and for a PodModel its pods on one line.
#include <iostream>

#include "areas/rollout/pod_model.h"
#include "areas/rollout/workloads/built_in.h"
#include "kube/api/object.h"

using namespace inforce;
using namespace inforce::rollout;

// A new pod is ready at once, unless it is broken.
void settle_pods(const Value& scene) {
  PodModel model{static_cast<PodModel::Policy>(count_in(scene["policy"])), count_in(scene["size"]),
                 count_in(scene["partition"]), scene["current"].text, scene["latest"].text};
  for (const Value& pod : scene["pods"].children)
    model.pods[count_in(pod["place"])] = {pod["version"].text, pod["ready"].is_true()};
  for (int serials = -1; std::exchange(serials, model.serials) != model.serials;) {
    model.sync();
    model.remove_terminating();
    for (auto& [place, pod] : model.pods) pod.is_ready = pod.serial > 0 ? pod.version != "broken" : pod.is_ready;
  }
  for (const auto& [place, pod] : model.pods) std::cout << place << '=' << pod.version << ' ';
  std::cout << '\n';
}

int main() try {
  for (std::string line; std::getline(std::cin, line);) {
    const Value cluster = parse_object(line).value();
    if (!cluster["deployment"].is_set()) {
      settle_pods(cluster);
      continue;
    }
    const Workload workload = Workload::read(Kind::kDeployment, cluster["deployment"]);
    std::vector<PodSet> sets;
    for (const Value& set : cluster["sets"].children) sets.push_back(PodSet::read(set));
    sets = owned_by(workload.meta.uid, std::move(sets));
    run_built_in_controller(workload, sets);
    for (const PodSet& set : sets) std::cout << set.meta.name << ' ' << set.replicas << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
