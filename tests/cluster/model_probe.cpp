// Shows the tests what the model of the built-in controller makes of a held Deployment. It reads a line for each case,
// {"deployment": ..., "sets": [...]}, and prints each set's name and replicas.
#include <iostream>

#include "areas/rollout/plan/built_in.h"
#include "kube/api/object.h"

using namespace inforce;
using namespace inforce::rollout;

int main() try {
  for (std::string line; std::getline(std::cin, line);) {
    const Value cluster = parse_object(line).value();
    const Workload workload = Workload::read(cluster["deployment"]);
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
