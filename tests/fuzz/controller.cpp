// Whole admission reviews and watch events, from their bytes to the controller's decision.
#include "areas/rollout/api/masks.h"
#include "areas/rollout/api/revisions.h"
#include "areas/rollout/plan/plan.h"
#include "areas/rollout/webhook/conversion.h"
#include "areas/rollout/webhook/review.h"
#include "kube/api/object.h"
#include "kube/api/trimmer.h"
#include "support.h"

using namespace inforce;
using namespace inforce::rollout;

namespace {

std::string trimmed(const Mask& mask, std::string_view text, std::size_t piece) {
  Trimmer trimmer(mask);
  for (std::size_t start = 0; start < text.size(); start += piece) trimmer.feed(text.substr(start, piece));
  return std::move(trimmer.text);
}

// A line of a watch is one event, and together they are what the controller has cached.
void decide_on_events(std::string_view text) {
  static const Mask mask{.fields = {workload_mask().under("object")}};
  Observed observed;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    std::string kept = trimmed(mask, text.substr(start, end - start), text.size());
    const auto event = parse_listed(JsonView(kept));
    if (!event) continue;
    const Value& object = (*event)["object"];
    if (object["kind"].text == "Rollout") observed.rollouts.push_back(Rollout::read(object));
    if (const auto kind = kind_named(object["kind"].text)) observed.workload = Workload::read(*kind, object);
    if (object["kind"].text == "Pod") observed.pods.push_back(rollout::Pod::read(object));
    if (object["kind"].text == "ControllerRevision") observed.sets.push_back(read_revision(object));
    if (object["kind"].text == "ReplicaSet") observed.sets.push_back(PodSet::read(object));
  }
  const Time now{std::chrono::seconds(1'700'000'000)};
  observed.knows_pods = observed.may_label_pods = true;
  if (observed.workload && observed.workload->kind != Kind::kDeployment)
    observed.sets = sets_of_revisions(*observed.workload, std::move(observed.sets), observed.pods, now);
  const Decision decision = decide(observed, now);
  require(!decision.is<DoNothing>() || !decision.wake_at || *decision.wake_at > now);
  require(parse_object(decision.status.to_json()).has_value());
}

}  // namespace

void fuzz(const std::string& text) {
  static const Mask mask = review_mask();
  const std::string kept = trimmed(mask, text, text.size());
  if (parse_object(text)) require(kept == trimmed(mask, text, 7));
  if (const auto answer = review(kept, "controller")) require(parse_object(answer->reply).has_value());
  if (const auto reply = convert(kept)) require(parse_object(*reply).has_value());
  decide_on_events(text);
}
