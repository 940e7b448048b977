#include "areas/rollout/controller/nudges.h"

#include "support.h"

namespace inforce::rollout {
namespace {

using namespace std::chrono_literals;

TEST(Nudges, FollowEachOtherSlowlyUntilTheGenerationIsObserved) {
  Workload set;
  set.kind = Kind::kStatefulSet;
  set.hold.emplace();
  set.meta.generation = 2;
  set.observed_generation = 1;
  const Time start(1000s);
  Nudges nudges;
  EXPECT_EQ(nudges.due_at("web", set, start), start + 3s);
  EXPECT_EQ(nudges.due_at("web", set, start + 3s), start + 3s);
  nudges.mark_tried("web", start + 3s);
  EXPECT_EQ(nudges.due_at("web", set, start + 4s), start + 33s);

  set.meta.generation = 3;
  EXPECT_EQ(nudges.due_at("web", set, start + 5s), start + 8s);
  set.observed_generation = 3;
  EXPECT_EQ(nudges.due_at("web", set, start + 9s), std::nullopt);
}

}  // namespace
}  // namespace inforce::rollout
