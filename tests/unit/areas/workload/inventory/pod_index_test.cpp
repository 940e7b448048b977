#include "areas/workload/inventory/pod_index.h"

#include <fmt/format.h>

#include <set>

#include "property.h"
#include "support.h"

namespace inforce::workload {
namespace {

void add_labelled(Inventory& inventory, const std::string& name, const std::string& labels) {
  ok(inventory.add_template(inventory.workload("shop", "Deployment/" + name),
                            yaml("{metadata: {labels: {" + labels + "}}}")));
}

TEST(PodIndex, FindsWhatTryingEachWouldFind) {
  expect_property([] {
    Inventory inventory;
    for (int number = 0; number < 8; ++number)
      add_labelled(inventory, std::to_string(number),
                   *rc::gen::element<std::string>("", "a: x", "a: z, b: x", "b: z, a.b: x", "a: '', b: x"));
    const auto requirement =
        rc::gen::element<std::string>("a=x", "a=", "a in (x,z,x)", "b notin (x)", "!a", "b", "a.b=x", "b=x");
    const Selector selector = ok(Selector::parse(*requirement + "," + *requirement));
    std::multiset<const PodGroup*> found;
    std::multiset<const PodGroup*> expected;
    Effort effort;
    PodIndex(inventory.in("shop")).select(selector, effort, [&](const PodIndex::Match& match) {
      return found.insert(match.group) != found.end();
    });
    for (const auto& [id, workload] : inventory.in("shop").workloads) {
      if (selector.matches(workload.groups[0].labels.spelt_out())) expected.insert(workload.groups.data());
    }
    RC_ASSERT(found == expected);
  });
}

TEST(PodIndex, GoesByTheRarestLabelAndStopsWhenTheEffortIsUsedUp) {
  Inventory inventory;
  for (int number = 0; number < 1000; ++number)
    add_labelled(inventory, std::to_string(number), fmt::format("a: all, b: n{}", number));
  const PodIndex index(inventory.in("shop"));
  Effort effort;
  effort.spend(Effort::kMostSteps - 10);
  int matches = 0;
  const auto count = [&](const PodIndex::Match&) { return ++matches > 0; };
  index.select(ok(Selector::parse("a=all,b=n999")), effort, count);
  EXPECT_EQ(std::pair(matches, effort.is_used_up()), std::pair(1, false));
  index.select(ok(Selector::parse("a=all")), effort, count);
  EXPECT_TRUE(effort.is_used_up() && matches < 10);
}

}  // namespace
}  // namespace inforce::workload
