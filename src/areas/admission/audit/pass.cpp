#include "areas/admission/audit/pass.h"

#include <map>

#include "areas/admission/checks.h"
#include "base/text.h"

namespace inforce::admission {

Pass::Pass(Client& client, const RuleApi& api, ApiResource created, std::string namespace_name, const std::string& user,
           const RunContext& context, Report& report)
    : client_(client),
      created_(std::move(created)),
      namespace_name_(std::move(namespace_name)),
      user_(user),
      context_(context),
      report_(report),
      passed_(report.empty_part()),
      deniers_(client, api, created_),
      guard_(client, api) {}

std::size_t Pass::try_objects(ReplayOptions options, std::size_t sample) {
  std::map<std::pair<std::string, std::string>, std::size_t> pods_by_workload;
  if (sample > 0 && created_.kind == "Pod") {
    options.is_tried = [&](const ObjectRef& pod) {
      return pod.workload.empty() || ++pods_by_workload[{pod.namespace_name, pod.workload}] <= sample;
    };
  }
  options.may_be_mutated = [&](const ObjectRef& object) { return !deniers_.mutators_of(object).empty(); };
  std::size_t count = 0;
  const auto replayed = replay(client_, options, [&](const Replayed& result) {
    context_.progress.show(fmt::format("audited {} {}", ++count, created_.name));
    take_object(result);
  });
  client_.loop().set_interrupted(false);
  if (!replayed) fail_on(created_.name, replayed.error());
  for (const auto& [place, pods] : pods_by_workload) {
    if (pods <= sample) continue;
    const auto kind_and_name = split(place.second, '/');
    report_.skip({kBypassed,
                  fmt::format("--sample {} leaves out {} of its {} pods", sample, pods - sample, pods),
                  "",
                  {.kind = std::string(kind_and_name.front()),
                   .namespace_name = place.first,
                   .name = std::string(kind_and_name.back())},
                  pods - sample});
  }
  return count;
}

std::size_t Pass::try_next_pods(const ReplayOptions& options) {
  // The report says so already, and each further list would wait for the same server.
  if (has_failed_) return 0;
  std::size_t count = 0;
  const auto replayed = replay(client_, options, [&](const Replayed& result) {
    context_.progress.show(fmt::format("tried the next pod of {} {}", ++count, options.resource.name));
    take_next_pod(result);
  });
  client_.loop().set_interrupted(false);
  if (replayed || replayed.error().is_not_found()) return count;
  if (replayed.error().is_forbidden()) {
    report_.skip({kBypassed,
                  fmt::format("{} may not be listed, so their next pods were not tried", options.resource.name),
                  "list " + options.resource.resource().full_name()});
  } else {
    fail_on("workloads", replayed.error());
  }
  return count;
}

void Pass::fail_on(const std::string& objects, const ApiError& error) {
  has_failed_ = true;
  report_.add({.check = kAccess,
               .object = {.kind = namespace_name_.empty() ? "Cluster" : "Namespace", .name = namespace_name_},
               .reason = fmt::format("not all {} were audited: {}", objects, error.message)});
}

Denier Pass::denier_of(const Replayed& result) {
  return result.refusal && result.refusal->is_denial() ? deniers_.behind(result) : Denier{};
}

void Pass::take_object(const Replayed& result) {
  namespaces_.insert(result.object.namespace_name);
  Finding finding = judge_replayed(result, denier_of(result), user_);
  if (finding.verdict() == Verdict::kInForce && result.has_ephemeral_containers) {
    report_.skip({kBypassed,
                  "it has ephemeral containers, which a dry-run create can't carry; no rule denies the rest of it", "",
                  result.object});
  } else {
    add(std::move(finding), result.is_new);
  }
  if (result.missed) add(judge_mutations(result, deniers_.mutators_of(result.object), user_), result.is_new);
  if (!result.why_not_compared.empty())
    report_.skip({kUnmutated, "a dry run that would show what is changed is refused: " + result.why_not_compared, "",
                  result.object});
}

void Pass::take_next_pod(const Replayed& result) {
  if (auto finding = judge_next_pod(result, denier_of(result), user_)) {
    namespaces_.insert(result.object.namespace_name);
    add(std::move(*finding), false);
    return;
  }
  const std::optional<Refusal>& refusal = result.refusal;
  report_.skip({kBypassed,
                "the dry run of its next pod was refused before the rules had judged it: " + refusal->describe(),
                refusal->cause == Refusal::Cause::kNoRight ? "create pods" : "", result.object});
}

void Pass::add(Finding finding, bool is_new) {
  const bool has_passed = finding.verdict() == Verdict::kInForce;
  if (is_new && !has_passed && !report_.ignores().covers(finding)) {
    const ObjectRef& object = finding.object;
    context_.notify(name_of(finding.verdict()),
                    fmt::format("{} {}{}{}: {}", object.kind, object.namespace_name,
                                object.namespace_name.empty() ? "" : "/", object.name, finding.reason));
  }
  (has_passed ? passed_ : report_).add(std::move(finding));
}

bool Pass::close() {
  // Having passed proves nothing if a rule may not have been heard.
  if (!namespaces_.empty() && guard_.close(created_, namespace_name_, namespaces_, report_))
    report_.absorb(std::move(passed_));
  return !namespaces_.empty() || has_failed_;
}

}  // namespace inforce::admission
