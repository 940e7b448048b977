// Private to judge.cpp and judge_pod.cpp.
#pragma once

#include "areas/limits/judge/judge.h"

namespace inforce::limits {

Finding finding_on(const Pod& pod, const Container* container, std::string_view check, Conclusion conclusion,
                   std::string reason, Fix fix = {});

// Adds the resize's own finding, if there is one. Call it last.
void add_resize_finding(const Pod& pod, Time now, const JudgeOptions& options, Judgement& out);

// Why no evidence could ever be matched to this pod, or "".
std::string obstacle_in(const Pod& pod);

}  // namespace inforce::limits
