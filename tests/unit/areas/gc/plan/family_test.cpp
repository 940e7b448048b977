#include "areas/gc/plan/family.h"

#include <array>

#include "property.h"
#include "support.h"

namespace inforce::gc {
namespace {

constexpr int kSize = 9;

// Several owners, cycles and owners that are gone, against a closure that is worked out by brute force.
TEST(Family, HoldsExactlyWhatAMarkOrAnActiveOwnerReaches) {
  expect_property([] {
    const ApiResource resource;
    std::array<std::array<bool, kSize>, kSize> owns{};
    Family::Members members;
    for (int index = 0; index < kSize - 1; ++index) {
      Relative member{&resource};
      for (int count = *rc::gen::element(0, 1, 1, 2); count > 0; --count) {
        const int owner = *rc::gen::resize(100, rc::gen::inRange(0, kSize));
        member.owners.push_back({std::to_string(owner)});
        owns.at(owner).at(index) = true;
      }
      const int luck = *rc::gen::resize(100, rc::gen::inRange(0, 10));
      if (luck == 0) member.hold = "is marked";
      if (luck == 1) member.activity = Relative::Activity::kActive;
      members.emplace(std::to_string(index), member);
    }
    for (int via = 0; via < kSize; ++via) {
      for (auto& row : owns) {
        for (int to = 0; to < kSize; ++to) row.at(to) = row.at(to) || (row.at(via) && owns.at(via).at(to));
      }
    }
    const Holds holds = Family(members).holds();
    for (int index = 0; index < kSize; ++index) {
      bool is_held = false;
      for (const auto& [uid, other] : members) {
        const bool is_above = owns.at(std::stoi(uid)).at(index);
        is_held |= !other.hold.empty() && (is_above || owns.at(index).at(std::stoi(uid)));
        is_held |= other.activity == Relative::Activity::kActive && is_above;
      }
      RC_ASSERT(holds.contains(std::to_string(index)) == is_held);
    }
  });
}

}  // namespace
}  // namespace inforce::gc
