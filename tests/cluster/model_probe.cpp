// Shows the tests what the model of the built-in controller makes of a held Deployment. It reads a line for each case,
// {"deployment": ..., "sets": [...]}, and prints each set's name and replicas.
#include <iostream>

#include "api/object.h"
#include "rollout/built_in.h"

using namespace inforce;
using namespace inforce::rollout;

int main() try {
  for (std::string line; std::getline(std::cin, line);) {
    const Node scene = parse_object(line).value();
    const Deployment deployment = Deployment::read(scene["deployment"]);
    std::vector<ReplicaSet> sets;
    for (const Node& set : scene["sets"].children) sets.push_back(ReplicaSet::read(set));
    sets = owned_by(deployment.meta.uid, std::move(sets));
    run_built_in_controller(deployment, sets);
    for (const ReplicaSet& set : sets) std::cout << set.meta.name << ' ' << set.replicas << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
