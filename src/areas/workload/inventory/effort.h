// A bound on the work that one namespace's objects can cause.
#pragma once

#include <cstddef>

namespace inforce::workload {

// Some things can't be judged fast, such as many selectors that each match most pods. Real namespaces take far fewer
// steps.
class Effort {
 public:
  static constexpr std::size_t kMostSteps = 20'000'000;
  static constexpr const char* kUsedUp = "this namespace's objects take too many steps to judge";

  // False once it is used up.
  bool spend(std::size_t steps) { return (spent_ += steps) <= kMostSteps; }
  [[nodiscard]] bool is_used_up() const { return spent_ > kMostSteps; }

 private:
  std::size_t spent_ = 0;
};

}  // namespace inforce::workload
