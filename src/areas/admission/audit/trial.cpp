#include "areas/admission/audit/trial.h"

#include <algorithm>

#include "areas/admission/dry_run/as_new.h"
#include "areas/admission/sentinels/marks.h"
#include "base/text.h"
#include "kube/client/objects.h"

namespace inforce::admission {

Trial::Trial(Replayed result, Value stored, bool may_be_mutated)
    : result(std::move(result)), sent_(std::move(stored)), may_be_mutated_(may_be_mutated) {
  has_ended_ = this->result.object.kind == "Pod" && is_among(sent_["status"]["phase"].text, {"Succeeded", "Failed"});
  if (may_be_mutated) managed_fields_ = sent_["metadata"]["managedFields"];
  if (may_be_mutated && has_generated_name(sent_)) stage_ = Stage::kJudgeAndCompare;
  make_as_new(sent_);
}

Value Trial::object() const {
  Value object = sent_;
  if (stage_ != Stage::kJudge) give_another_name(object, one_time_word());
  return object;
}

bool Trial::take(const ApiResult<std::string>& reply) {
  const auto refusal = refusal_in(reply);
  if (stage_ <= Stage::kJudgeAndCompare) {
    result.refusal = refusal;
    if (has_ended_ && refusal && refusal->is_by_a_quota()) result.refusal->cause = Refusal::Cause::kOverQuota;
    if (!may_be_mutated_ || (refusal && (refusal->is_denial() || !refusal->passed_the_rules()))) return false;
  }
  if (stage_ == Stage::kJudge) {
    stage_ = Stage::kCompare;
    return true;
  }
  auto changed = to_object(reply);
  if (!changed) {
    result.missed.reset();
    result.why_not_compared = refusal ? refusal->describe() : changed.error().message;
    return false;
  }
  make_as_new(*changed);
  std::vector<Missed> missed = missed_mutations(sent_, *changed, managed_fields_);
  // What differs from one call to the next can't be expected of the stored object.
  if (stage_ == Stage::kConfirm)
    std::erase_if(missed,
                  [&](const Missed& one) { return std::ranges::find(*result.missed, one) == result.missed->end(); });
  result.missed = std::move(missed);
  return std::exchange(stage_, Stage::kConfirm) != Stage::kConfirm && !result.missed->empty();
}

}  // namespace inforce::admission
