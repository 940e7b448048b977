#include "areas/admission/barrier/servers/proof.h"

#include "kube/api/resource.h"
#include "support.h"

namespace inforce::admission {
namespace {

using std::chrono::seconds;

std::string page_with(const std::vector<int>& writes) {
  std::string page =
      fmt::format("RequestIndexInQueue, ArriveTime, StartTime, Verb, APIPath\n-1, , , get, {}\n", kRequestsPage);
  for (const int second : writes) page += fmt::format("-1, 2024-01-01T00:00:0{}Z, , create, /api\n", second);
  return page;
}

Proof witnessed_at(Proof::Instant time) {
  Proof proof;
  while (proof.step() < Proof::Step::kOutlast) proof.go_on(time);
  return proof;
}

TEST(Proof, OutlastsEarlierWritesAndNoLaterOnes) {
  Proof proof = witnessed_at({});
  proof.saw_requests(page_with({1, 2}), {});
  proof.saw_requests(page_with({2, 3}), {});
  EXPECT_EQ(proof.status(), "waiting for earlier writes to end: 1 write still running");
  proof.saw_requests(page_with({3, 4}), {});
  EXPECT_EQ(proof.status(), "drained");
}

TEST(Proof, APageThatIsRefusedOnceStillEndsInADrain) {
  Proof proof = witnessed_at({});
  proof.saw_requests(tl::unexpected(ApiError{{"forbidden"}, 403}), {});
  EXPECT_EQ(proof.step(), Proof::Step::kOutlast);
  proof.saw_requests(page_with({}), {});
  EXPECT_EQ(proof.step(), Proof::Step::kDone);
  EXPECT_EQ(proof.guarantee(), Guarantee::kDrained);
}

TEST(Proof, AStepThatIsHeldIsTriedLaterAndTheNextAtOnce) {
  const Proof::Instant start = Proof::Instant() + seconds(1);
  Proof proof;
  proof.agenda.emplace().add(nullptr);
  proof.agenda->hold_current({{"not yet"}});
  for (int tries = 0; tries < 100; ++tries) proof.pause(start);
  EXPECT_EQ(proof.status(), "waiting for the rule to load: not yet");
  EXPECT_FALSE(proof.is_due(start));
  EXPECT_TRUE(proof.is_due(start + seconds(1)));
  proof.go_on(start);
  EXPECT_TRUE(proof.is_due(start));
  EXPECT_THAT(proof.status(), Not(HasSubstr("not yet")));
}

TEST(Proof, WaitsOutTheLongestWriteWhereItCannotLook) {
  const Proof::Instant start;
  Proof proof = witnessed_at(start);
  proof.saw_requests(std::string("PriorityLevelName\n"), start + seconds(34));
  EXPECT_EQ(proof.step(), Proof::Step::kOutlast);
  proof.saw_requests(std::string("PriorityLevelName\n"), start + seconds(36));
  EXPECT_EQ(proof.status(), "waited");
}

}  // namespace
}  // namespace inforce::admission
