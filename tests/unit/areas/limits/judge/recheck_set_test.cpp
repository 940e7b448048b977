#include "areas/limits/judge/recheck_set.h"

#include "areas/limits/fake_node.h"

namespace inforce::limits {
namespace {

class Sifting : public testing::Test, public FakeNode {
 protected:
  Observation read(Patience patience = {}) {
    Observation result = observation();
    suspects.sift(result, patience);
    return result;
  }

  IgnoreList ignores;
  RecheckSet suspects{ignores, true};
};

TEST_F(Sifting, AHealthyPodNeedsOneRead) {
  EXPECT_EQ(read().pods.size(), 1U);
  EXPECT_TRUE(suspects.is_empty());
}

TEST_F(Sifting, DriftNeedsTwoReadsOfTheSameContainer) {
  app_cgroup()[Knob::kMemory] = Reading::of(kMi);
  EXPECT_THAT(read().pods, IsEmpty());
  app().id = app_cgroup().container_id = "restarted";
  EXPECT_THAT(read().pods, IsEmpty());
  app_cgroup()[Knob::kMemory] = Reading::of(2 * kMi);
  EXPECT_EQ(read().pods.size(), 1U);
}

TEST_F(Sifting, AMissingCgroupGetsAllTheTimeToSettle) {
  kernel.cgroups.pop_back();
  for (int round = 0; round < 5; ++round) EXPECT_THAT(read().pods, IsEmpty());
  EXPECT_EQ(read({.for_settling = false}).pods.size(), 1U);
}

TEST_F(Sifting, ANewContainerGetsUntilCadvisorsNextSweep) {
  kernel.source = NodeCgroups::Source::kCadvisor;
  kernel.cgroups[0][Knob::kShares] = Reading::of(237);
  kernel.cgroups.pop_back();
  app().started = kNow - std::chrono::seconds(60);
  EXPECT_THAT(read({.for_settling = false}).pods, IsEmpty());
  app().started = kNow - std::chrono::seconds(80);
  EXPECT_EQ(read({.for_settling = false}).pods.size(), 1U);
}

TEST_F(Sifting, ASuspectThatEndsIsDropped) {
  kernel.cgroups.clear();
  read();
  pod.phase = Pod::Phase::kEnded;
  EXPECT_THAT(read().pods, IsEmpty());
  EXPECT_TRUE(suspects.is_empty());
}

TEST_F(Sifting, AnOrphanMustLastFromTheFirstReadToTheLast) {
  Cgroup of_another_kubelet = cgroup("foreign", "");
  of_another_kubelet.path.insert(0, "/docker/kind");
  kernel.cgroups.insert(kernel.cgroups.end(), {of_another_kubelet, cgroup("stays", ""), cgroup("goes", "")});
  EXPECT_THAT(read().orphans, IsEmpty());
  kernel.cgroups.back() = cgroup("new", "");
  EXPECT_THAT(read({.for_settling = false}).orphans, ElementsAre("/kubepods/podstays"));
}

TEST_F(Sifting, APartialListHasNoOrphans) {
  suspects = RecheckSet(ignores, false);
  kernel.cgroups.push_back(cgroup("other", ""));
  EXPECT_THAT(read({.for_settling = false}).orphans, IsEmpty());
}

}  // namespace
}  // namespace inforce::limits
