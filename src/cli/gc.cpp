// inforce gc
#include <fmt/format.h>
#include <unistd.h>

#include <memory>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/gc_flags.h"
#include "cli/output.h"
#include "gc/canonical.h"
#include "gc/distribution.h"
#include "gc/effect.h"
#include "gc/install.h"
#include "gc/job.h"
#include "gc/records.h"
#include "gc/remote.h"
#include "gc/render.h"

namespace inforce::cli {
namespace {

using gc::at;
using gc::Json;
using gc::Policy;

constexpr const char* kUsualPolicy = "inforce-gc.yaml";
constexpr std::size_t kUsualRows = 8;
constexpr std::size_t kEarlierJobsShown = 5;

ExitCode one_unless(bool is_reached) { return is_reached ? ExitCode::kInForce : ExitCode::kDrift; }

ExitCode exit_code_of(const Json& job) {
  return one_unless(at(job, "status") == "running" || (at(job, "status") == "succeeded" && !gc::shows_drift(job) &&
                                                       at(at(job, "memory"), "targetMet") != false));
}

class GcCommand {
 public:
  GcCommand(GcFlags& flags, const Policy* policy, Format format)
      : flags_(flags),
        policy_(policy),
        format_(format),
        places_{flags.root.empty() ? "" : std::filesystem::absolute(flags.root).string()},
        cgroup_root_(flags.cgroup_root.empty() ? places_.under_root("/sys/fs/cgroup").string() : flags.cgroup_root),
        runner_(flags.runner.empty() ? gc::kOwnBinary : flags.runner) {}

  Result<ExitCode> here(const std::string& command) {
    if (command == "status") return status();
    if (command == "memory-distribution") return distribution();
    if (command == "policy install") return install();
    if (!command.starts_with("policy ")) return plan_or_run(command);
    const Json result = TRY(command == "policy status" ? policy_status(*policy_, places_, runner_)
                                                       : uninstall(places_, flags_.is_confirmed));
    TRY(show(result, gc::render_policy));
    return one_unless(command == "policy status" ? result["policySync"]["inSync"] == true
                                                 : flags_.is_confirmed || result["removes"].empty());
  }

  Result<ExitCode> on(const std::string& node, const std::string& command) {
    const bool starts_a_job = command == "run" && flags_.is_confirmed;
    if (starts_a_job && flags_.job_id.empty()) flags_.job_id = gc::new_job_id();
    if (starts_a_job) print_notice("job", flags_.job_id);
    std::vector<std::string> arguments = flags_.to_arguments();
    arguments.insert(arguments.end(), flags_.words.begin() + 2, flags_.words.end());
    const auto finished =
        run_remotely({node_named(node, policy_), flags_.ssh_config, runner_}, policy_, std::move(arguments));
    if (!finished && starts_a_job && contains(finished.error().message, "lost"))
      return fail(
          "{}; a job that had begun goes on: {}", finished.error().message,
          gc::gc_command_line(node, "status --job-id " + flags_.job_id, flags_.policy, flags_.root, flags_.ssh_config));
    if (!finished) return tl::unexpected(finished.error());
    for (const std::string_view line : split(trim(finished->output), '\n'))
      TRY(print(finished->output.empty() ? "" : printable(line) + "\n"));
    return static_cast<ExitCode>(finished->code);
  }

 private:
  Status show(const Json& result, std::string (*render)(const Json&, bool)) const {
    return print(format_ == Format::kJson ? pretty(result) : render(result, flags_.is_full));
  }

  static Result<std::optional<std::size_t>> count_if_given(std::string_view flag, const std::string& text) {
    if (text.empty()) return std::nullopt;
    return TRY(parse_count(flag, text, 0, 1'000'000));
  }

  Result<ExitCode> plan_or_run(const std::string& command) {
    const gc::JobOptions options{places_,
                                 cgroup_root_,
                                 !flags_.is_memory_only,
                                 !flags_.is_retention_only && command != "retention plan",
                                 TRY(count_if_given("--limit", flags_.limit)),
                                 TRY(count_if_given("--rate", flags_.rate)),
                                 {flags_.is_full, flags_.why},
                                 flags_.cluster_uid,
                                 flags_.job_id.empty() ? gc::new_job_id() : flags_.job_id,
                                 flags_.is_from_timer};
    const Surroundings surroundings = TRY(flags_.cluster.surroundings());
    if (command != "run" || !flags_.is_confirmed) {
      const Json plan = TRY(make_plan(*policy_, options, surroundings));
      TRY(show(plan, gc::render_job));
      const bool was_not_confirmed = command == "run" && gc::has_work(plan);
      if (was_not_confirmed) print_notice("not confirmed", "nothing was done; give --confirm");
      return was_not_confirmed || gc::has_seen_all(plan) ? one_unless(!was_not_confirmed) : ExitCode::kUnknown;
    }
    const Json job = TRY(run_job(*policy_, options, surroundings));
    const bool has_asked =
        std::ranges::any_of(job["rules"], [](const Json& rule) { return at(rule, "requested") > 0; });
    if (has_asked || !job.contains("error")) TRY(show(job, gc::render_job));
    if (job.contains("error")) return fail("{} (job {})", gc::text_of(job["error"]), options.job_id);
    return exit_code_of(job);
  }

  Result<ExitCode> status() {
    std::vector<Json> records = TRY(gc::read_records(places_.state()));
    if (!flags_.job_id.empty())
      std::erase_if(records, [&](const Json& record) { return at(record, "jobId") != flags_.job_id; });
    if (records.empty() && !flags_.job_id.empty())
      return fail("no job {} is on record in {}", flags_.job_id, places_.state().string());
    if (records.empty()) {
      TRY(print(format_ == Format::kJson ? pretty({{"jobId", nullptr}, {"status", "never-run"}})
                                         : "No job is on record.\n"));
      return ExitCode::kUnknown;
    }
    Json job = records.back();
    for (std::size_t back = 2; back <= records.size() && (flags_.is_full || back <= kEarlierJobsShown + 1); ++back)
      job["earlier"].push_back({{"jobId", at(records[records.size() - back], "jobId")},
                                {"status", at(records[records.size() - back], "status")}});
    TRY(show(job, gc::render_job));
    return exit_code_of(job);
  }

  Result<ExitCode> distribution() {
    std::vector<std::string> resources;
    if (policy_ != nullptr) std::ranges::transform(policy_->rules, std::back_inserter(resources), &gc::Rule::resource);
    const std::size_t rows =
        TRY(count_if_given("--limit", flags_.limit)).value_or(flags_.is_full ? SIZE_MAX : kUsualRows);
    const Json result =
        TRY(gc::memory_distribution(TRY(flags_.cluster.surroundings()).connect(), cgroup_root_, resources, rows));
    TRY(print(format_ == Format::kJson ? pretty(result) : gc::render_distribution(result)));
    return ExitCode::kInForce;
  }

  Result<ExitCode> install() {
    if (policy_->rules.empty())
      return fail("{}: has no retention rule, and the timer runs retention only", policy_->file);
    KubeconfigFlags& given = flags_.cluster.kubeconfig();
    const gc::Access before = TRY(gc::read_installed(places_)).receipt.value_or(gc::Receipt{}).access;
    if (given.kubeconfig.empty() && given.context.empty())
      std::tie(given.kubeconfig, given.context) = std::tie(before.kubeconfig, before.context);
    if (!given.impersonation.user.empty()) return fail("--as can't be installed; give a kubeconfig of that user's");
    std::string file = given.kubeconfig.empty() ? environment("KUBECONFIG") : given.kubeconfig;
    if (given.kubeconfig.empty() && contains(file, ":"))
      return fail("KUBECONFIG names several files, and the service takes one; give it with --kubeconfig");
    if (file.empty()) file = environment("HOME") + "/.kube/config";
    Client& client = *TRY(TRY(flags_.cluster.surroundings()).connect());
    const gc::Cluster cluster = TRY(gc::identify_cluster(client, {policy_->cluster_uid, flags_.cluster_uid}));
    if (cluster.uid.empty()) return fail("pinning the cluster takes the right to get the namespace kube-system");
    if (!is_among(before.cluster_uid, {"", cluster.uid}) && policy_->cluster_uid.empty() && flags_.cluster_uid.empty())
      return fail("it is installed for the cluster {}, and {} is another; to move it, give --cluster-uid {}",
                  before.cluster_uid, cluster.server, cluster.uid);
    // Here an unknown resource is named with its line in the user's file.
    const gc::Scan trial = TRY(gc::scan(client, *policy_, {}));
    for (std::size_t index = 0; index < trial.warnings.size(); ++index) {
      for (const std::string& warning : trial.warnings[index])
        print_notice("warning", fmt::format("{}: {}", policy_->rules[index].name, warning));
    }
    const Json result = TRY(gc::install(*policy_, {places_,
                                                   runner_,
                                                   {std::filesystem::absolute(file), given.context, cluster.uid},
                                                   cluster.server,
                                                   flags_.is_confirmed}));
    TRY(show(result, gc::render_policy));
    const Json& drift = result["policySync"]["drift"];
    const bool is_installed =
        std::ranges::all_of(drift, [](const Json& one) { return gc::text_of(one["type"]).starts_with("last-run-"); });
    return one_unless(is_installed && (flags_.is_confirmed || result["changes"].empty()));
  }

  GcFlags& flags_;
  const Policy* policy_;
  Format format_;
  gc::Places places_;
  std::string cgroup_root_;
  std::string runner_;
};

Result<ExitCode> run_gc(GcFlags& flags) {
  const bool is_remote = flags.words.size() >= 2 && flags.words[0] == "remote";
  const std::string command =
      fmt::format("{}", fmt::join(flags.words.begin() + (is_remote ? 2 : 0), flags.words.end(), " "));
  TRY(flags.check(command, is_remote));
  TRY(gc::check_job_id(flags.job_id));
  const Format format = TRY(parse_format(flags.format));
  const bool needs_none = is_among(command, {"status", "policy uninstall", "memory-distribution"});
  std::optional<Policy> policy;
  if (!needs_none || !flags.policy.empty() || (is_remote && access(kUsualPolicy, F_OK) == 0))
    policy = TRY(gc::read_policy(flags.policy.empty() ? kUsualPolicy : flags.policy, flags.policy_name));
  GcCommand gc(flags, policy ? &*policy : nullptr, format);
  return is_remote ? gc.on(flags.words[1], command) : gc.here(command);
}

}  // namespace

Command gc_command() {
  return {"",
          "gc",
          "Retention and memory policy, here or on a node",
          [](Flags& flags) -> Action {
            const auto own = std::make_shared<GcFlags>();
            own->declare(flags);
            return [own] { return run_gc(*own); };
          },
          {"retention plan", "plan", "run", "status", "policy status", "policy install", "policy uninstall",
           "memory-distribution", "remote"}};
}

}  // namespace inforce::cli
