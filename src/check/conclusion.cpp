#include "check/conclusion.h"

namespace inforce {
namespace {

constexpr std::chrono::minutes kMostClockSkew{5};

}  // namespace

Conclusion Conclusion::in_force(Basis basis, std::string source) {
  const Verdict verdict = source.empty() ? Verdict::kUnknown : Verdict::kInForce;
  return {verdict, {basis, std::move(source)}};
}

Conclusion Conclusion::pending(const Wait& wait, Evidence evidence) {
  if (!wait.since || *wait.since > wait.now + kMostClockSkew) return unknown(std::move(evidence));
  const Time deadline = *wait.since + wait.patience;
  Conclusion conclusion(wait.now > deadline ? Verdict::kDrift : Verdict::kPending, std::move(evidence));
  conclusion.deadline_ = deadline;
  return conclusion;
}

}  // namespace inforce
