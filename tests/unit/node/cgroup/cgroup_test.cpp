#include "node/cgroup/cgroup.h"

#include "node/linux/cgroup_tree.h"
#include "support.h"

namespace inforce {
namespace {

using State = Reading::State;

TEST(CgroupFile, KnowsEachSpellingOfUnlimited) {
  for (const char* text : {"max\n", "-1\n", "9223372036854771712\n", "18446744073709551615\n"}) {
    EXPECT_EQ(parse_cgroup_file(Knob::kMemory, 1, text).state, State::kUnlimited) << text;
  }
  EXPECT_EQ(parse_cgroup_file(Knob::kMemory, 1, std::string("4096\n\0\0", 7)).limit(), 4096);
  for (const char* text : {"", "ma", "50000", "50000 0", "50000 max"}) {
    EXPECT_EQ(parse_cgroup_file(Knob::kPeriod, 2, text).state, State::kBroken) << text;
  }
}

}  // namespace
}  // namespace inforce
