#include "areas/limits/evidence/readers/local_tree.h"

#include <algorithm>

#include "node/linux/cgroup_tree.h"
#include "node/linux/cgroup_writer.h"

namespace inforce::limits {

Result<NodeCgroups> read_local_tree(const std::string& root, const std::string& usage_of) {
  NodeCgroups tree = TRY(read_cgroup_tree(root));
  const auto own = std::ranges::find(tree.cgroups, usage_of, &Cgroup::container_id);
  if (!usage_of.empty() && own != tree.cgroups.end())
    tree.asked_usage = CgroupWriter({root}, tree, *own).usage(Knob::kMemory);
  return tree;
}

void LocalTree::read_cgroups(const std::string& /*node*/, const std::string& usage_of, OnCgroups done) {
  auto tree = read_local_tree(root_, usage_of);
  if (!tree) return done(tl::unexpected(Gap{.reason = tree.error().message}));
  done(std::move(*tree));
}

}  // namespace inforce::limits
