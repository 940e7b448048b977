#include "areas/gc/results/stored_form.h"

#include "areas/gc/results/json_fields.h"

namespace inforce::gc {

constexpr const char* kPolicySchema = "inforce.gc-policy/v1";

void fields(auto& io, Fingerprint& value) {
  io.always("bytes", value.bytes);
  io.always("sha256", value.sha256);
}

void fields(auto& io, Cluster& value) {
  io.always("server", value.server);
  io.text_or_null("uid", value.uid);
}

void fields(auto& io, SelectedObject& value) {
  io.always("namespace", value.namespace_name);
  io.always("name", value.name);
  io.always("finished", value.finished);
}

void fields(auto& io, ExplainedObject& value) {
  io.always("namespace", value.namespace_name);
  io.always("name", value.name);
  io.always("fate", value.fate);
  io.always("why", value.why);
}

void fields(auto& io, DependantCounts& value) {
  io.always("before", value.before);
  io.always("after", value.after);
}

void fields(auto& io, Lingering& value) {
  io.always("count", value.count);
  io.if_any("fromEarlier", value.from_earlier_runs);
  io.always("finalizers", value.finalizers);
  io.if_any("since", value.since);
  io.if_any("example", value.example);
}

void fields(auto& io, Deletions& value) {
  io.always("spared", value.spared);
  io.always("requested", value.requested);
  io.always("accepted", value.accepted);
  io.always("deleted", value.deleted);
  io.always("stuck", value.stuck);
  io.always("changed", value.changed);
  io.always("alreadyGone", value.already_gone);
  io.always("failedCount", value.failed);
  io.always("objectDiff", value.fewer_objects);
  io.always("failures", value.failures);
  io.always("dependants", value.dependants);
  io.if_any("lingering", value.lingering);
  io.if_any("isUnfinished", value.is_unfinished);
}

void fields(auto& io, RuleReport& value) {
  io.always("name", value.name);
  io.always("owner", value.owner);
  io.always("resource", value.resource);
  io.always("scanned", value.scanned);
  io.always("eligible", value.eligible);
  io.always("selected", value.selected);
  io.always("protected", value.kept);
  io.always("preview", value.preview);
  io.always("warnings", value.warnings);
  io.if_any("unseen", value.unseen);
  io.if_any("missingRights", value.missing_rights);
  io.if_any("waiting", value.waiting);
  io.if_any("explained", value.explained);
  io.merged("requested", value.deletions);
}

void fields(auto& io, CgroupReclaim& value) {
  io.always("cgroup", value.cgroup);
  io.always("max", value.most);
  io.always("before", value.before);
  io.always("anonymous", value.anonymous);
  io.always("cache", value.cache);
  io.if_any("after", value.after);
  io.if_any("asked", value.asked);
  io.if_any("error", value.error);
}

void fields(auto& io, MemoryReport& value) {
  io.always("outcome", value.outcome);
  io.always("targetAvailable", value.target_available);
  io.always("availableBefore", value.available_before);
  io.always("targetMet", value.is_target_met);
  io.if_any("cgroups", value.cgroups);
  io.if_any("coolsDownAt", value.cools_down_at);
  io.if_any("accountedDrop", value.accounted_drop);
  io.if_any("availableAfter", value.available_after);
  io.if_any("availableChange", value.available_change);
  io.if_any("error", value.error);
}

void fields(auto& io, Plan& value) {
  io.constant("schema", "inforce.gc-plan/v1");
  io.always("configId", value.config_id);
  io.always("config", value.config);
  io.always("rules", value.rules);
  io.if_any("cluster", value.cluster);
  io.if_any("memory", value.memory);
}

void fields(auto& io, EarlierJob& value) {
  io.always("jobId", value.id);
  io.always("status", value.status);
}

void fields(auto& io, JobRecord& value) {
  io.constant("schema", "inforce.gc-job/v1");
  io.always("jobId", value.id);
  io.always("status", value.status);
  io.always("configId", value.config_id);
  io.always("config", value.config);
  io.always("runner", value.runner);
  io.always("trigger", value.trigger);
  io.always("retention", value.does_retention);
  io.always("rules", value.rules);
  io.always("startedAt", value.started_at);
  io.if_any("cluster", value.cluster);
  io.if_any("memory", value.memory);
  io.if_any("error", value.error);
  io.if_any("finishedAt", value.finished_at);
  io.if_any("recordError", value.record_error);
  io.if_any("earlier", value.earlier);
}

void fields(auto& io, Difference& value) {
  io.always("type", value.type);
  io.if_any("detail", value.detail);
  io.if_any("field", value.field);
  io.if_any("desired", value.desired);
  io.if_any("installed", value.installed);
  io.if_any("object", value.object);
}

void fields(auto& io, PolicySide& value) {
  io.always("configId", value.config_id);
  io.always("config", value.config);
  io.always("runner", value.runner);
  io.always("rules", value.rules);
}

void fields(auto& io, InstalledSide& value) {
  fields(io, static_cast<PolicySide&>(value));
  io.always("installedAt", value.installed_at);
  io.always("kubeconfig", value.kubeconfig);
  io.always("clusterUid", value.cluster_uid);
}

void fields(auto& io, LastRun& value) {
  io.always("jobId", value.job_id);
  io.always("status", value.status);
  io.always("startedAt", value.started_at);
  io.always("configId", value.config_id);
}

void fields(auto& io, PolicySync& value) {
  io.always("inSync", value.is_in_sync);
  io.always("hasRun", value.has_run);
  io.always("desired", value.desired);
  io.always("installed", value.installed);
  io.if_any("systemdExamined", value.was_systemd_examined);
  io.if_any("nextRun", value.next_run);
  io.if_any("lastRun", value.last_run);
  io.always("drift", value.drift);
  io.always("warnings", value.warnings);
}

void fields(auto& io, ObjectSync& value) {
  io.always("kind", value.kind);
  io.if_any("namespace", value.namespace_name);
  io.always("name", value.name);
  io.always("policySync", value.sync);
}

void fields(auto& io, InstallReport& value) {
  io.constant("schema", kPolicySchema);
  io.always("cluster", value.cluster);
  io.always("changes", value.changes);
  io.always("changed", value.has_changed);
  io.always("policySync", value.sync);
}

void fields(auto& io, UninstallReport& value) {
  io.constant("schema", kPolicySchema);
  io.always("removes", value.removes);
  io.always("changed", value.has_changed);
}

Json json_of(const Plan& plan) { return JsonWriter::write(plan); }
Json json_of(const InstallReport& report) { return JsonWriter::write(report); }
Json json_of(const UninstallReport& report) { return JsonWriter::write(report); }
Json json_of(const Fingerprint& fingerprint) { return JsonWriter::write(fingerprint); }
Json json_of(const PolicySync& sync) { return {{"schema", kPolicySchema}, {"policySync", JsonWriter::write(sync)}}; }

Json json_of(const ClusterSync& sync) {
  Json json = json_of(sync.merged());
  json["objects"] = JsonWriter::write(sync.objects);
  return json;
}

Json json_of(const JobRecord& record) {
  if (record.started_at) return JsonWriter::write(record);
  Json json = JsonWriter::write(EarlierJob{record.id, record.status});
  if (!record.earlier.empty()) json["earlier"] = JsonWriter::write(record.earlier);
  return json;
}

JobRecord read_job_record(const Json& json) {
  JobRecord record;
  JsonReader::read(json, record);
  return record;
}

Fingerprint read_fingerprint(const Json& json) {
  Fingerprint fingerprint;
  JsonReader::read(json, fingerprint);
  return fingerprint;
}

std::optional<PolicySync> read_policy_sync(const Json& json) {
  std::optional<PolicySync> sync;
  if (at(json, "policySync").is_object()) JsonReader::read(json["policySync"], sync);
  return sync;
}

}  // namespace inforce::gc
