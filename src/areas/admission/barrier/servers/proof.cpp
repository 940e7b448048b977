#include "areas/admission/barrier/servers/proof.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "areas/admission/barrier/servers/executing.h"
#include "base/text.h"

namespace inforce::admission {
namespace {

constexpr Duration kFirstPause{10};
constexpr Duration kLongestPause{500};
constexpr Duration kDrainPause{100};
// A page that is refused is asked for again, as a server refuses everything just after its start.
constexpr Duration kBlindPause = std::chrono::seconds(5);

}  // namespace

std::string_view name_of(Guarantee guarantee) {
  constexpr std::array kNames{"sampled", "waited", "drained"};
  return kNames.at(static_cast<std::size_t>(guarantee));
}

std::string Proof::status() const {
  if (step_ == Step::kDone) return std::string(name_of(guarantee()));
  constexpr std::array kSteps{"waiting for the rule to load", "waiting for the witness to meet the rule",
                              "waiting for the rule to answer", "waiting for earlier writes to end"};
  std::vector<std::string> causes;
  if (!cause_.empty()) causes.push_back(cause_);
  for (const Hold& hold : agenda ? agenda->holds() : Holds()) {
    if (!is_among(hold.cause, causes)) causes.push_back(hold.cause);
  }
  return fmt::format("{}{}{}", kSteps.at(static_cast<std::size_t>(step_)), causes.empty() ? "" : ": ",
                     fmt::join(causes, "; "));
}

void Proof::go_to(Step step) {
  step_ = step;
  agenda.reset();
  cause_.clear();
  tries_ = 0;
  next_try_ = {};
}

void Proof::pause(Instant now) {
  next_try_ = now + std::min(kFirstPause * (1 << std::min(tries_++, 10)), kLongestPause);
}

void Proof::go_on(Instant now) {
  in_force_since_ = now;
  go_to(static_cast<Step>(static_cast<int>(step_) + 1));
}

void Proof::saw_requests(const ApiResult<std::string>& page, Instant now) {
  const auto writes = page ? executing_writes(*page) : std::nullopt;
  if (!writes) {
    wait_blindly(page ? "the server's debug page doesn't list running requests, as before 1.28"
                      : "the server's debug page can't be read: " + page.error().message,
                 now);
    return;
  }
  why_not_drained_.clear();
  if (!earlier_writes_) earlier_writes_ = writes;
  std::erase_if(*earlier_writes_, [&](const std::string& write) { return !writes->contains(write); });
  cause_ = count_of(earlier_writes_->size(), "write") + " still running";
  next_try_ = now + kDrainPause;
  if (earlier_writes_->empty()) go_to(Step::kDone);
}

void Proof::wait_blindly(std::string cause, Instant now) {
  why_not_drained_ = std::move(cause);
  cause_ = fmt::format("{} s in all, since {}", kLongestWrite.count(), why_not_drained_);
  next_try_ = std::min(now + (earlier_writes_ ? kLongestPause : kBlindPause), in_force_since_ + kLongestWrite);
  if (has_waited_out_the_longest_write(now)) go_to(Step::kDone);
}

}  // namespace inforce::admission
