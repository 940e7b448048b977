// The dry runs of one stored object: one that shows whether it would be denied, and up to two that show what would be
// changed. No I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "areas/admission/audit/missed.h"
#include "areas/admission/dry_run/refusal.h"
#include "check/finding.h"

namespace inforce::admission {

struct Replayed {
  ObjectRef object;
  std::optional<Time> created;
  std::optional<Refusal> refusal;             // none: it would be stored
  bool has_ephemeral_containers = false;      // which no create may have, so they were left out
  bool is_new = false;                        // it came after the first list
  std::optional<std::vector<Missed>> missed;  // none if it was not compared
  std::string why_not_compared;               // if it should have been
};

class Trial {
 public:
  // `stored` needs its apiVersion and kind.
  Trial(Replayed result, Value stored, bool may_be_mutated);

  // What to send now.
  [[nodiscard]] Value object() const;
  // Returns whether another dry run is to follow.
  bool take(const ApiResult<std::string>& reply);

  Replayed result;

 private:
  enum class Stage { kJudge, kJudgeAndCompare, kCompare, kConfirm };

  Value sent_;
  Value managed_fields_;
  bool may_be_mutated_;
  bool has_ended_ = false;  // as a pod that no quota counts
  Stage stage_ = Stage::kJudge;
};

}  // namespace inforce::admission
