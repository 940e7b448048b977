#include "gc/render.h"

#include <fmt/format.h>

#include "base/quantity.h"
#include "base/text.h"
#include "gc/effect.h"
#include "report/wrap.h"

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

std::string bytes(const Json& json, const char* key) {
  return at(json, key).is_number() ? fmt::format("{:.0f}Mi", at(json, key).get<double>() / (1 << 20)) : "-";
}

std::string counts(const Json& map) {
  std::vector<std::string> parts;
  for (const auto& entry : map.items()) parts.push_back(fmt::format("{} {}", text_of(entry.value()), entry.key()));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string short_form(const Json& fingerprint) {
  return fingerprint.is_object()
             ? fmt::format("{} ({} bytes)", get(fingerprint, "sha256").substr(0, 12), get(fingerprint, "bytes"))
             : "none";
}

void add_cluster(Page& page, const Json& result) {
  if (const Json& cluster = at(result, "cluster"); cluster.is_object())
    page.line("Cluster: ", "{}, uid {}", get(cluster, "server"), get(cluster, "uid"));
}

void add_rule(Page& page, const Json& rule) {
  const std::string owner = text_of(at(rule, "owner"));
  page.line("", "Rule {} on {}{}", get(rule, "name"), get(rule, "resource"), owner.empty() ? "" : ", of " + owner);
  page.line("  ", "{} scanned, {} eligible, {} selected; kept: {}", get(rule, "scanned"), get(rule, "eligible"),
            get(rule, "selected"), counts(at(rule, "protected")));
  if (at(rule, "isUnfinished") == true) {
    page.line("  ", "up to {} requested; what went was not counted", get(rule, "requested"));
  } else if (rule.contains("requested")) {
    page.line("  ",
              "{} requested, {} deleted, {} stuck on a finalizer, {} changed meanwhile, {} already gone, {} failed; {} "
              "fewer objects",
              get(rule, "requested"), get(rule, "deleted"), get(rule, "stuck"), get(rule, "changed"),
              get(rule, "alreadyGone"), get(rule, "failedCount"), get(rule, "objectDiff"));
  }
  if (at(rule, "spared") > 0)
    page.line("  ", "{} spared, for an owner or a dependant that changed after the plan", get(rule, "spared"));
  for (const auto& entry : at(rule, "dependants").items()) {
    if (at(entry.value(), "before") > 0)
      page.line("  ", "their {}: {} before, {} after", entry.key(), get(entry.value(), "before"),
                get(entry.value(), "after"));
  }
  for (const Json& text : at(rule, "failures")) page.line("  failed: ", "{}", text_of(text));
  for (const Json& text : at(rule, "unseen")) page.line("  unseen: ", "{}", text_of(text));
  if (const Json& rights = at(rule, "missingRights"); !rights.empty()) {
    std::vector<std::string> shown;
    for (const Json& right : rights) shown.push_back(text_of(right));
    shown.resize(std::min(shown.size(), kMostRightsShown));
    page.line("  not looked at: ", "no right to {}{}", fmt::join(shown, ", "),
              shown.size() < rights.size() ? fmt::format(", and {} more", rights.size() - shown.size()) : "");
  }
  for (const Json& text : at(rule, "warnings")) page.line("  warning: ", "{}", text_of(text));
  for (const Shortfall& shortfall : shortfalls_of(rule)) page.line("  warning: ", "{}", shortfall.detail);
}

void add_objects(Page& page, const Json& rule) {
  const Json& preview = at(rule, "preview");
  if (rule.contains("explained")) page.line("", "Judged by {}", get(rule, "name"));
  for (const Json& item : at(rule, "explained"))
    page.line("  ", "{}/{} ({}): {}", get(item, "namespace"), get(item, "name"), get(item, "fate"), get(item, "why"));
  if (!preview.empty())
    page.line("", "Selected by {}, oldest first ({} of {})", get(rule, "name"), preview.size(), get(rule, "selected"));
  for (const Json& item : preview)
    page.line("  ", "{}/{}, finished {}", get(item, "namespace"), get(item, "name"), get(item, "finished"));
}

void add_memory_section(Page& page, const Json& memory) {
  const std::string outcome = get(memory, "outcome");
  page.line("Memory: ", "{}; {} available{}, of a target of {}", outcome, bytes(memory, "availableBefore"),
            outcome == "reclaimed" ? " before" : "", bytes(memory, "targetAvailable"));
  if (memory.contains("error")) page.line("  ", "{}", get(memory, "error"));
  if (outcome == "cooling-down") page.line("  ", "the next reclaim may come at {}", get(memory, "coolsDownAt"));
  for (const Json& cgroup : at(memory, "cgroups")) {
    if (outcome == "would-reclaim")
      page.line("  ", "{}: up to {} of {}; {} of that is cache, which counts as available already",
                get(cgroup, "cgroup"), bytes(cgroup, "max"), bytes(cgroup, "before"), bytes(cgroup, "cache"));
    if (outcome == "reclaimed")
      page.line("  ", "{}: from {} to {}, {}", get(cgroup, "cgroup"), bytes(cgroup, "before"), bytes(cgroup, "after"),
                cgroup.contains("error") ? get(cgroup, "error") : bytes(cgroup, "asked") + " asked");
  }
  if (outcome == "reclaimed") {
    page.line("  ", "accounted memory fell by {}; MemAvailable changed by {}. The target is {}.",
              bytes(memory, "accountedDrop"), bytes(memory, "availableChange"),
              at(memory, "targetMet") == true ? "met" : "not met");
  }
}

void add_side(Page& page, const char* lead, const Json& side) {
  if (!side.is_object()) return;
  page.line(lead, "{}, config {}, runner {}", get(side, "configId"), short_form(at(side, "config")),
            short_form(at(side, "runner")));
  for (const Json& rule : at(side, "rules")) {
    page.line("  ", "{}: {}, minAgeHours {}, keepPerGroup {}, batchLimit {}", get(rule, "name"), get(rule, "resource"),
              get(rule, "minAgeHours"), get(rule, "keepPerGroup"), get(rule, "batchLimit"));
  }
}

void add_use(Page& page, const Json& entry, const std::string& name) {
  page.row(fmt::format("  {:>8} {:>9} {:>8} {:>8} {:>8}  {}", bytes(entry, "bytes"), bytes(entry, "anonymous"),
                       bytes(entry, "cache"), bytes(entry, "kernel"),
                       entry.contains("pressure") ? get(entry, "pressure") + "%" : "-", name));
}

}  // namespace

std::string describe_drift(const Json& drift) {
  if (drift.contains("desired"))
    return fmt::format("{} should be {}, and is installed as {}", get(drift, "field"), at(drift, "desired").dump(),
                       at(drift, "installed").dump());
  return drift.contains("detail") ? get(drift, "detail") : get(drift, "field");
}

std::string render_job(const Json& job, bool is_full) {
  Page page;
  if (job.contains("jobId")) {
    page.line("Job: ", "{}, {}, started {} ({})", get(job, "jobId"), get(job, "status"), get(job, "startedAt"),
              get(job, "trigger"));
    page.line("Runner: ", "{}", short_form(at(job, "runner")));
  }
  page.line("Policy: ", "{}, config {}", get(job, "configId"), short_form(at(job, "config")));
  add_cluster(page, job);
  if (job.contains("error")) page.line("Error: ", "{}", get(job, "error"));
  if (job.contains("recordError")) page.line("Not recorded: ", "{}", get(job, "recordError"));
  if (job.contains("memory")) add_memory_section(page, job["memory"]);
  std::size_t selected = 0;
  for (const Json& rule : at(job, "rules")) {
    add_rule(page, rule);
    selected += rule.value("selected", std::size_t{0});
  }
  for (const Json& rule : at(job, "rules")) add_objects(page, rule);
  page.fit(is_full);
  if (!job.contains("jobId") && !at(job, "rules").empty())
    page.line("", "A run would delete {}.", count_of(selected, "object"));
  for (const Json& earlier : at(job, "earlier"))
    page.line("Earlier: ", "{}, {}", get(earlier, "jobId"), get(earlier, "status"));
  return page.text();
}

std::string render_policy(const Json& result, bool is_full) {
  Page page;
  const bool has_changed = at(result, "changed") == true;
  for (const Json& path : at(result, "removes"))
    page.line(has_changed ? "removed: " : "would remove: ", "{}", text_of(path));
  if (result.contains("removes"))
    return page.text() + (result["removes"].empty() ? "Nothing is installed.\n"
                          : has_changed             ? ""
                                                    : "Give --confirm to do it.\n");

  const Json& sync = at(result, "policySync");
  const bool is_a_plan = !at(result, "changes").empty() && !has_changed;
  add_cluster(page, result);
  for (const Json& change : at(result, "changes"))
    page.line(has_changed ? "cured: " : "to cure: ", "{}: {}", get(change, "type"), describe_drift(change));
  for (const Json& drift : is_a_plan ? Json() : at(sync, "drift"))
    page.line("drift: ", "{}: {}", get(drift, "type"), describe_drift(drift));
  for (const Json& warning : at(sync, "warnings"))
    page.line("warning: ", "{}: {}", get(warning, "type"), get(warning, "detail"));
  add_side(page, "Desired:   ", at(sync, "desired"));
  add_side(page, "Installed: ", at(sync, "installed"));
  page.fit(is_full);
  if (const Json& run = at(sync, "lastRun"); run.is_object())
    page.line("Last run: ", "{}, {}", get(run, "jobId"), get(run, "status"));
  if (sync.contains("nextRun")) page.line("Next run: ", "{}", get(sync, "nextRun"));
  if (at(sync, "systemdExamined") == false) page.line("", "Under --root, systemd is not asked.");
  return page.text() + (is_a_plan                       ? "Give --confirm to install it.\n"
                        : at(sync, "inSync") != true    ? "Out of sync.\n"
                        : !at(sync, "warnings").empty() ? "In sync, but its last run fell short.\n"
                        : at(sync, "hasRun") == true    ? "In sync, and its last run succeeded.\n"
                                                        : "In sync; it has not run since it was installed.\n");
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
