#include "areas/gc/resources/resource_status.h"

#include "areas/gc/results/json_fields.h"
#include "areas/gc/results/stored_form.h"
#include "base/text.h"

namespace inforce::gc {

ResourceStatus ResourceStatus::read(const Value& stored) {
  ResourceStatus status{parse_integer(stored["observedGeneration"].text).value_or(0)};
  for (const Value& condition : stored["conditions"].children) {
    if (condition["type"].text != "Ready") continue;
    JsonReader::read(condition["reason"].text, status.readiness);
    status.message = condition["message"].text;
    status.changed_at = parse_time(condition["lastTransitionTime"].text);
  }
  status.next_run = parse_time(stored["nextRun"].text);
  status.running_at = parse_time(stored["runningAt"].text);
  if (stored["lastRun"].is_set())
    status.last_run = read_job_record(parse_ordered_tree(inforce::to_json(stored["lastRun"])));
  return status;
}

Json ResourceStatus::to_json() const {
  const Json ready{{"type", "Ready"},
                   {"status", readiness == Readiness::kSucceeded ? "True" : "False"},
                   {"reason", spelling_of(readiness)},
                   {"message", message},
                   {"observedGeneration", observed_generation},
                   {"lastTransitionTime", format_time(changed_at.value_or(Time()))}};
  Json json{{"version", 1}, {"observedGeneration", observed_generation}, {"conditions", Json::array({ready})}};
  if (next_run) json["nextRun"] = format_time(*next_run);
  if (last_run) json["lastRun"] = json_of(*last_run);
  if (plan) json["plan"] = json_of(*plan);
  return json;
}

}  // namespace inforce::gc
