// What the barrier and the audit read from an API server: its pages, its refusals, its objects and its events.
#include "areas/admission/audit/missed.h"
#include "areas/admission/barrier/release/additions.h"
#include "areas/admission/barrier/release/declared.h"
#include "areas/admission/barrier/servers/executing.h"
#include "areas/admission/dry_run/as_new.h"
#include "areas/admission/dry_run/mutations.h"
#include "areas/admission/dry_run/next_pod.h"
#include "areas/admission/dry_run/refusal.h"
#include "areas/admission/lint/ca_bundle.h"
#include "areas/admission/rules/counters.h"
#include "areas/admission/rules/server_metrics.h"
#include "support.h"

using namespace inforce;
using namespace inforce::admission;

namespace {

std::size_t count_samples(std::string_view first, std::string_view second) {
  MetricFilter filter({kStartTimeMetric});
  require(filter.feed(first) && filter.feed(second));
  if (const auto process = process_in(filter)) require(process->text().ends_with('Z'));
  return filter.samples().size();
}

}  // namespace

void fuzz(const std::string& text) {
  executing_writes(text);
  certificates_in(text);
  if (MetricFilter counters = counters_filter(); counters.feed(text)) to_counters(counters);
  for (const std::string& detail : {text, "pods is forbidden: " + text})
    std::ignore = read_refusal({{detail}, 403, "", detail}).describe();
  require(count_samples(text, "") == count_samples(text.substr(0, text.size() / 2), text.substr(text.size() / 2)));

  std::string padded = text;
  if (const auto event = parse_watch_event(JsonView(padded))) std::ignore = parse_identity(event->object);
  const auto both = parse_object(text);
  if (!both) return;
  Value object = (*both)["a"];
  for (const Mutation& change : changes_in(object, (*both)["b"])) require(!change.as_condition().empty());
  first_difference({"file", object}, (*both)["b"], (*both)["schema"]);
  last_change_of(Rule::read(RuleKind::kValidating, object).object);
  missed_mutations(object, (*both)["b"], object["metadata"]["managedFields"]);
  with_additions(object, (*both)["b"]);
  next_pod_of(object);
  make_as_new(object);
}
