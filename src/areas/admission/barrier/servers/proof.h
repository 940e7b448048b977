// How far the barrier has come on one server. No I/O.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "areas/admission/barrier/probes/agenda.h"

namespace inforce::admission {

// Weakest first.
enum class Guarantee { kSampled, kWaited, kDrained };
std::string_view name_of(Guarantee guarantee);

// The server's cap on a write is 34 s, and the rest is margin.
inline constexpr std::chrono::seconds kLongestWrite{36};

class Proof {
 public:
  using Instant = EventLoop::Clock::time_point;
  enum class Step { kLoad, kWitness, kAnswer, kOutlast, kDone };

  [[nodiscard]] Step step() const { return step_; }
  [[nodiscard]] bool is_due(Instant now) const { return step_ != Step::kDone && now >= next_try_; }
  // The step, and what holds it up.
  [[nodiscard]] std::string status() const;
  // Once it is done.
  [[nodiscard]] Guarantee guarantee() const {
    return why_not_drained_.empty() ? Guarantee::kDrained : Guarantee::kWaited;
  }
  [[nodiscard]] const std::string& why_not_drained() const { return why_not_drained_; }
  [[nodiscard]] bool has_waited_out_the_longest_write(Instant now) const {
    return step_ >= Step::kOutlast && now >= in_force_since_ + kLongestWrite;
  }

  // Not yet; the step's probes are sent again, each time a little later.
  void pause(Instant now);
  // The step's probes have all passed.
  void go_on(Instant now);
  // The debug page, fetched after all the probes.
  void saw_requests(const ApiResult<std::string>& page, Instant now);
  void wait_blindly(std::string cause, Instant now);

  std::optional<Agenda> agenda;  // none until the step has begun
  Sightings seen;

 private:
  void go_to(Step step);

  Step step_ = Step::kLoad;
  std::string cause_;
  int tries_ = 0;
  Instant next_try_;
  Instant in_force_since_;
  std::optional<std::set<std::string>> earlier_writes_;
  std::string why_not_drained_;
};

}  // namespace inforce::admission
