#include "areas/gc/commands/render.h"

#include <fmt/format.h>
#include <span>

#include "areas/gc/run/effect.h"
#include "base/document/json_text.h"
#include "base/quantity.h"
#include "base/text.h"
#include "check/formats/wrap.h"

namespace inforce::gc {
namespace {

constexpr std::size_t kScreenLines = 40;
constexpr std::size_t kMostRightsShown = 9;

class Page {
 public:
  template <class... Args>
  void line(std::string_view lead, fmt::format_string<Args...> format, Args&&... args) {
    text_ += wrap(lead, printable(fmt::format(format, std::forward<Args>(args)...)));
  }
  void row(const std::string& text) { text_ += printable(text) + "\n"; }

  // Cuts what is there so far, and leaves room for the closing lines.
  void fit(bool is_full) {
    const auto lines = split(text_, '\n');
    if (is_full || lines.size() <= kScreenLines - 8) return;
    text_ =
        fmt::format("{}\n... and {} more lines; --full shows them\n",
                    fmt::join(lines.begin(), lines.begin() + kScreenLines - 9, "\n"), lines.size() - kScreenLines + 8);
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::string get(const Json& json, const char* key) {
  const std::string text = text_of(at(json, key));
  return text.empty() ? "unknown" : text;
}

std::string or_unknown(const std::string& text) { return text.empty() ? "unknown" : text; }
std::string or_unknown(SeenCount count) { return count ? std::to_string(*count) : "unknown"; }
std::string or_unknown(std::optional<Time> time) { return time ? format_time(*time) : "unknown"; }

std::string in_mebibytes(std::optional<std::int64_t> amount) {
  return amount ? fmt::format("{:.0f}Mi", static_cast<double>(*amount) / (1 << 20)) : "-";
}

std::string bytes(const Json& json, const char* key) {
  return at(json, key).is_number() ? in_mebibytes(at(json, key).get<std::int64_t>()) : "-";
}

std::string counts(const Json& map) {
  std::vector<std::string> parts;
  for (const auto& entry : map.items()) parts.push_back(fmt::format("{} {}", text_of(entry.value()), entry.key()));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string short_form(const std::optional<Fingerprint>& fingerprint) {
  return fingerprint ? fmt::format("{} ({} bytes)", fingerprint->sha256.substr(0, 12), fingerprint->bytes) : "none";
}

void add_cluster(Page& page, const Cluster& cluster) {
  page.line("Cluster: ", "{}, uid {}", or_unknown(cluster.server), or_unknown(cluster.uid));
}

void add_deletions(Page& page, const Deletions& done) {
  if (done.is_unfinished) {
    page.line("  ", "up to {} requested; what went was not counted", done.requested);
  } else {
    page.line("  ",
              "{} requested, {} deleted, {} stuck on a finalizer, {} changed meanwhile, {} already gone, {} failed; {} "
              "fewer objects",
              done.requested, or_unknown(done.deleted), or_unknown(done.stuck), done.changed, done.already_gone,
              done.failed, or_unknown(done.fewer_objects));
  }
  if (done.spared > 0)
    page.line("  ", "{} spared, for an owner or a dependant that changed after the plan", done.spared);
  for (const auto& [resource, seen] : done.dependants) {
    if (seen.before.value_or(0) > 0)
      page.line("  ", "their {}: {} before, {} after", resource, *seen.before, or_unknown(seen.after));
  }
  for (const std::string& text : done.failures) page.line("  failed: ", "{}", text);
}

void add_rule(Page& page, const RuleReport& rule) {
  page.line("", "Rule {} on {}{}", rule.name, rule.resource, rule.owner.empty() ? "" : ", of " + rule.owner);
  std::vector<std::string> kept;
  kept.reserve(rule.kept.size());
  for (const auto& [fate, count] : rule.kept) kept.push_back(fmt::format("{} {}", count, fate));
  page.line("  ", "{} scanned, {} eligible, {} selected; kept: {}", rule.scanned, rule.eligible, rule.selected,
            fmt::join(kept, ", "));
  if (rule.deletions) add_deletions(page, *rule.deletions);
  for (const std::string& text : rule.unseen) page.line("  unseen: ", "{}", text);
  if (const auto& rights = rule.missing_rights; !rights.empty()) {
    const auto shown = std::span(rights).first(std::min(rights.size(), kMostRightsShown));
    page.line("  not looked at: ", "no right to {}{}", fmt::join(shown, ", "),
              shown.size() < rights.size() ? fmt::format(", and {} more", rights.size() - shown.size()) : "");
  }
  for (const std::string& text : rule.warnings) page.line("  warning: ", "{}", text);
  for (const Shortfall& shortfall : shortfalls_of(rule)) page.line("  warning: ", "{}", shortfall.detail);
}

void add_objects(Page& page, const RuleReport& rule) {
  if (!rule.explained.empty()) page.line("", "Judged by {}", rule.name);
  for (const ExplainedObject& item : rule.explained)
    page.line("  ", "{}/{} ({}): {}", or_unknown(item.namespace_name), item.name, item.fate, item.why);
  if (!rule.preview.empty())
    page.line("", "Selected by {}, oldest first ({} of {})", rule.name, rule.preview.size(), rule.selected);
  for (const SelectedObject& item : rule.preview)
    page.line("  ", "{}/{}, finished {}", or_unknown(item.namespace_name), item.name, format_time(item.finished));
}

void add_memory_section(Page& page, const MemoryReport& memory) {
  const bool has_acted = memory.outcome == ReclaimOutcome::kReclaimed;
  page.line("Memory: ", "{}; {} available{}, of a target of {}", spelling_of(memory.outcome),
            in_mebibytes(memory.available_before), has_acted ? " before" : "", in_mebibytes(memory.target_available));
  if (!memory.error.empty()) page.line("  ", "{}", memory.error);
  if (memory.outcome == ReclaimOutcome::kCoolingDown)
    page.line("  ", "the next reclaim may come at {}", or_unknown(memory.cools_down_at));
  for (const CgroupReclaim& one : memory.cgroups.value_or(std::vector<CgroupReclaim>())) {
    if (memory.outcome == ReclaimOutcome::kWouldReclaim)
      page.line("  ", "{}: up to {} of {}; {} of that is cache, which counts as available already", one.cgroup,
                in_mebibytes(one.most), in_mebibytes(one.before), in_mebibytes(one.cache));
    if (has_acted)
      page.line("  ", "{}: from {} to {}, {}", one.cgroup, in_mebibytes(one.before), in_mebibytes(one.after),
                one.error.empty() ? in_mebibytes(one.asked) + " asked" : one.error);
  }
  if (has_acted) {
    page.line("  ", "accounted memory fell by {}; MemAvailable changed by {}. The target is {}.",
              in_mebibytes(memory.accounted_drop), in_mebibytes(memory.available_change),
              memory.is_target_met ? "met" : "not met");
  }
}

void add_policy(Page& page, const Plan& plan) {
  page.line("Policy: ", "{}, config {}", or_unknown(plan.config_id), short_form(plan.config));
  if (plan.cluster) add_cluster(page, *plan.cluster);
}

void add_memory_and_rules(Page& page, const Plan& plan) {
  if (plan.memory) add_memory_section(page, *plan.memory);
  for (const RuleReport& rule : plan.rules) add_rule(page, rule);
  for (const RuleReport& rule : plan.rules) add_objects(page, rule);
}

void add_side(Page& page, const char* lead, const PolicySide& side) {
  page.line(lead, "{}, config {}{}", side.config_id.value_or("unknown"), short_form(side.config),
            side.runner ? ", runner " + short_form(side.runner) : "");
  for (const Json& rule : side.rules) {
    page.line("  ", "{}: {}, minAgeHours {}, keepPerGroup {}, batchLimit {}", get(rule, "name"), get(rule, "resource"),
              get(rule, "minAgeHours"), get(rule, "keepPerGroup"), get(rule, "batchLimit"));
  }
}

std::string lead_of(const Difference& entry) { return entry.object.empty() ? "" : entry.object + ": "; }

// In the plan of an install, the drift stands among the changes.
std::string finish_with(Page page, const PolicySync& sync, bool is_a_plan, bool is_full) {
  for (const Difference& drift : sync.drift) {
    if (!is_a_plan) page.line("drift: ", "{}{}: {}", lead_of(drift), drift.type, describe_drift(drift));
  }
  for (const Difference& warning : sync.warnings)
    page.line("warning: ", "{}{}: {}", lead_of(warning), warning.type, warning.detail);
  if (sync.desired.config) add_side(page, "Desired:   ", sync.desired);
  if (sync.installed) add_side(page, "Installed: ", *sync.installed);
  page.fit(is_full);
  if (sync.last_run) page.line("Last run: ", "{}, {}", sync.last_run->job_id, spelling_of(sync.last_run->status));
  if (sync.next_run) page.line("Next run: ", "{}{}", sync.desired.runner ? "" : "due by ", format_time(*sync.next_run));
  if (!sync.was_systemd_examined.value_or(true)) page.line("", "Under --root, systemd is not asked.");
  if (is_a_plan) return page.text() + "Give --confirm to install it.\n";
  if (!sync.is_in_sync) return page.text() + "Out of sync.\n";
  if (!sync.warnings.empty())
    return page.text() + (sync.has_run ? "In sync, but its last run fell short.\n" : "In sync, with warnings.\n");
  return page.text() + (sync.has_run ? "In sync, and its last run succeeded.\n"
                                     : "In sync; it has not run since it was installed.\n");
}

void add_use(Page& page, const Json& entry, const std::string& name) {
  page.row(fmt::format("  {:>8} {:>9} {:>8} {:>8} {:>8}  {}", bytes(entry, "bytes"), bytes(entry, "anonymous"),
                       bytes(entry, "cache"), bytes(entry, "kernel"),
                       entry.contains("pressure") ? get(entry, "pressure") + "%" : "-", name));
}

}  // namespace

std::string describe_drift(const Difference& drift) {
  if (drift.desired)
    return fmt::format("{} should be {}, and is installed as {}", drift.field, compact(*drift.desired),
                       compact(drift.installed.value_or(Json())));
  return drift.detail.empty() ? drift.field : drift.detail;
}

std::string render(const Plan& plan, bool is_full) {
  Page page;
  add_policy(page, plan);
  add_memory_and_rules(page, plan);
  page.fit(is_full);
  std::size_t selected = 0;
  for (const RuleReport& rule : plan.rules) selected += rule.selected;
  if (!plan.rules.empty()) page.line("", "A run would delete {}.", count_of(selected, "object"));
  return page.text();
}

std::string render(const JobRecord& job, bool is_full) {
  Page page;
  page.line("Job: ", "{}, {}, started {} ({})", job.id, spelling_of(job.status), or_unknown(job.started_at),
            job.started_at ? spelling_of(job.trigger) : "unknown");
  page.line("Runner: ", "{}", short_form(job.runner));
  add_policy(page, job);
  if (!job.error.empty()) page.line("Error: ", "{}", job.error);
  if (!job.record_error.empty()) page.line("Not recorded: ", "{}", job.record_error);
  add_memory_and_rules(page, job);
  page.fit(is_full);
  for (const EarlierJob& earlier : job.earlier)
    page.line("Earlier: ", "{}, {}", earlier.id, spelling_of(earlier.status));
  return page.text();
}

std::string render(const PolicySync& sync, bool is_full) { return finish_with({}, sync, false, is_full); }

std::string render(const ClusterSync& all, bool is_full) {
  Page page;
  const ObjectSync& first = all.objects.at(0);
  page.line("In the cluster: ", "{}", all.objects.size() == 1 ? first.title() : count_of(all.objects.size(), "object"));
  return finish_with(std::move(page), all.merged(), false, is_full);
}

std::string render(const InstallReport& report, bool is_full) {
  Page page;
  add_cluster(page, report.cluster);
  for (const Difference& change : report.changes)
    page.line(report.has_changed ? "cured: " : "to cure: ", "{}: {}", change.type, describe_drift(change));
  return finish_with(std::move(page), report.sync, !report.changes.empty() && !report.has_changed, is_full);
}

std::string render(const UninstallReport& report, bool /*is_full*/) {
  if (report.removes.empty()) return "Nothing is installed.\n";
  Page page;
  for (const std::string& path : report.removes)
    page.line(report.has_changed ? "removed: " : "would remove: ", "{}", path);
  return page.text() + (report.has_changed ? "" : "Give --confirm to do it.\n");
}

std::string render_distribution(const Json& distribution) {
  Page page;
  const Json& host = at(distribution, "host");
  page.line("Host: ", "{} available of {}; {} of swap in use", bytes(host, "available"), bytes(host, "total"),
            bytes(host, "swapUsed"));
  page.row("     TOTAL ANONYMOUS    CACHE   KERNEL PRESSURE");
  add_use(page, host, "the host");
  page.row("Largest cgroups");
  for (const Json& cgroup : at(distribution, "cgroups"))
    add_use(page, cgroup, cgroup.contains("pod") ? "pod " + get(cgroup, "pod") : get(cgroup, "cgroup"));
  page.row("Largest processes");
  for (const Json& process : at(distribution, "processes"))
    add_use(page, process, fmt::format("{} ({})", get(process, "name"), get(process, "pid")));
  if (!at(distribution, "namespaces").empty()) page.row("Objects by namespace");
  for (const Json& entry : at(distribution, "namespaces"))
    page.line("  ", "{}: {}", get(entry, "namespace"), counts(at(entry, "objects")));
  for (const Json& note : at(distribution, "notes")) page.line("note: ", "{}", text_of(note));
  return page.text();
}

}  // namespace inforce::gc
