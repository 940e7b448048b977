#include "areas/limits/resize/resizer.h"

#include <algorithm>

#include "areas/limits/repair/repair_plan.h"
#include "areas/limits/resize/resize_progress.h"
#include "base/text.h"
#include "kube/api/pod/pod_json.h"
#include "kube/client/discovery.h"
#include "kube/client/objects.h"
#include "node/linux/cgroup_tree.h"

namespace inforce::limits {
namespace {

using Clock = EventLoop::Clock;
using ResizeOutcome = Resized::Outcome;
using Stage = Resize::Stage;
// None: it goes on.
using Ending = std::optional<Resized>;

constexpr Duration kPause{500};
// Each look at the kernel costs the kubelet a whole scrape.
constexpr Duration kLongestPause{4000};
// From 1.33 a condition may be left from the resize before, until the kubelet has seen ours.
constexpr Duration kOldConditionLasts = std::chrono::seconds(10);
constexpr Duration kDisagreementLasts = std::chrono::seconds(3);
constexpr int kMostConflicts = 10;

std::string detail_of(const Pod& pod) {
  return !pod.resize || pod.resize->message.empty() ? "" : ": " + pod.resize->message;
}

class Resizer {
 public:
  Resizer(const ResizeOptions& options, const RunContext& context, Client& client, NodeReader& reader)
      : options_(options),
        context_(context),
        client_(client),
        reader_(reader),
        fixes_(Fixes::for_cluster(context.kubectl_flags)),
        sources_(options.sources) {
    sources_.scope.namespace_name = client.namespace_for(sources_.scope.namespace_name);
    sources_.settle = Duration(0);
  }

  Result<Resized> run() {
    pods_ = Collection(resources::kPods, sources_.scope.namespace_name);
    Ending ending = TRY(ask());
    if (!ending) ending = follow();
    ending->object = {.kind = "Pod",
                      .namespace_name = pod_.namespace_name,
                      .name = pod_.name,
                      .container = container_.name,
                      .node = pod_.node};
    ending->stages = stages_;
    ending->has_restarted = has_restarted_;
    return std::move(*ending);
  }

 private:
  [[nodiscard]] Duration elapsed() const { return std::chrono::floor<Duration>(Clock::now() - began_); }

  void reach(std::string_view stage, std::string_view meaning) {
    if (std::ranges::any_of(stages_, [&](const auto& reached) { return reached.first == stage; })) return;
    stages_.emplace_back(stage, elapsed());
    context_.notify(stage, fmt::format("{} ({:.1f} s)", meaning, std::chrono::duration<double>(elapsed()).count()));
  }

  [[nodiscard]] std::vector<ResourceChange> changes_for(const Container& container) const {
    std::vector<ResourceChange> changes = options_.changes;
    std::erase_if(changes,
                  [&](const ResourceChange& change) { return container.resources.*change.field() == change.amount; });
    return changes;
  }

  Result<Ending> ask() {
    const bool has_subresource = TRY(serves(client_, resources::kPods, "resize"));
    for (int conflicts = 0;; ++conflicts) {
      std::string body = TRY(client_.fetch(pods_.get(sources_.scope.name)));
      const Value object = TRY(parse_object(JsonView(body)));
      pod_ = TRY(parse_pod(JsonView(body), {}));
      container_ = *TRY(choose_container(pod_, options_.container));
      if (!sources_.reader.cgroup_root.empty()) sources_.scope.node = pod_.node;
      const std::vector<ResourceChange> changes = changes_for(container_);
      if (changes.empty()) {
        reach("accepted", "the pod's spec has these values already");
        return std::nullopt;
      }
      const auto patch = [&](bool is_dry_run) {
        return client_.fetch(pods_.patch(sources_.scope.name, PatchType::kStrategic,
                                         resize_patch(object, container_, changes),
                                         {.subresource = has_subresource ? "resize" : "",
                                          .field_manager = kFieldManager,
                                          .is_dry_run = is_dry_run}));
      };
      auto reply = patch(true);
      if (reply) {
        if (Ending hazard = hazard_of(object)) return hazard;
        reply = patch(false);
      }
      if (reply) {
        condition_before_ = pod_.resize;
        reach("accepted", "the API server has the new values");
        if (!pod_.workload.empty())
          context_.notify("note", fmt::format("the next pod of {} will have its template's values", pod_.workload));
        return std::nullopt;
      }
      if (!reply.error().is_conflict() || conflicts == kMostConflicts)
        return refusal_of(reply.error(), has_subresource);
    }
  }

  static Result<Ending> refusal_of(const ApiError& error, bool has_subresource) {
    const bool lacks_the_right = error.is_forbidden() && contains(error.detail, "cannot patch resource");
    if (lacks_the_right || (error.status != 422 && error.status != 400 && !error.is_forbidden()))
      return tl::unexpected<Error>(error);
    if (!has_subresource && contains(error.detail, "pod updates may not change fields"))
      return Resized{ResizeOutcome::kRefused,
                     "this cluster can't resize a pod in place: that takes Kubernetes 1.33, or from 1.27 the feature "
                     "gate InPlacePodVerticalScaling",
                     "change the workload's template, which replaces the pod"};
    return Resized{ResizeOutcome::kRefused, "the API server refuses: " + error.detail.substr(0, 600),
                   "ask for other values, or change the workload's template, which replaces the pod"};
  }

  Ending hazard_of(const Value& object) {
    const Resources& in_force = pod_.resize && container_.reported ? *container_.reported : container_.resources;
    const std::vector<ResourceChange> changes = changes_in_effect(in_force, container_.resources, options_.changes);
    const std::string resource = resource_that_restarts(object, container_, changes);
    if (!options_.allows_restart && (!resource.empty() || !kubelet_can_resize(object, container_))) {
      const std::string cause = resource.empty() ? "its kubelet shows no sign of resizing in place"
                                                 : fmt::format("its resizePolicy for {} is RestartContainer", resource);
      return Resized{ResizeOutcome::kWouldRestart,
                     fmt::format("this would restart the container, as {}; nothing was changed", cause),
                     "give --allow-restart to go ahead"};
    }
    const auto memory = std::ranges::find(changes, &Resources::memory_limit, &ResourceChange::field);
    const Quantity before = in_force.memory_limit;
    const bool lowers =
        memory != changes.end() && !memory->amount.is_zero() && (before.is_zero() || memory->amount < before);
    if (!lowers || !resource.empty() || options_.ignores_usage) return std::nullopt;
    if (!usage_) usage_ = read_usage();
    const std::string why =
        usage_ ? why_too_tight(memory->amount.units(), *usage_) : "the container's usage can't be read";
    if (why.empty()) return std::nullopt;
    return Resized{ResizeOutcome::kNearUsage, fmt::format("a lower limit could kill it: {}; nothing was changed", why),
                   "ask for more memory, or give --ignore-usage if the kernel can drop enough of it as cache"};
  }

  std::optional<Bytes> read_usage() {
    std::optional<Result<NodeCgroups, Gap>> reply;
    reader_.read_cgroups(pod_.node, container_.id,
                         [&](Result<NodeCgroups, Gap> cgroups) { reply = std::move(cgroups); });
    client_.loop().run_until([&] { return reply.has_value(); });
    return *reply ? (*reply)->asked_usage : std::nullopt;
  }

  Resized follow() {
    for (Duration pause = kPause;; pause = stages_.size() > 1 ? std::min(2 * pause, kLongestPause) : kPause) {
      if (Ending ending = look()) return std::move(*ending);
      const Duration left = options_.timeout - elapsed();
      if (left <= Duration(0)) return std::move(at_the_timeout_);
      client_.loop().run_for(std::min(pause, left));
    }
  }

  Ending look() {
    const auto current = read_again(client_, pod_);
    if (!current) {
      at_the_timeout_ = {ResizeOutcome::kUnknown, "the pod can't be read: " + current.error().message,
                         "run this again"};
      return std::nullopt;
    }
    if (!*current || !is_judged(**current) || (*current)->is_terminating)
      return Resized{ResizeOutcome::kSuperseded, "the pod has ended, or is being deleted",
                     "resize the pod that replaces it"};
    const Pod& pod = **current;
    const Container& container = *std::ranges::find(pod.containers, container_.name, &Container::name);
    if (!changes_for(container).empty())
      return Resized{ResizeOutcome::kSuperseded,
                     "the pod's spec has other values now: someone else, or a webhook, has changed them",
                     fixes_.describe(pod).text()};
    has_restarted_ = container.id != container_.id;
    if (container.state != Container::State::kRunning) {
      at_the_timeout_ = {ResizeOutcome::kTimedOut, "the container has stopped, and has not started again",
                         fixes_.describe(pod).text()};
      return std::nullopt;
    }
    if (!is_allocated(pod, container, options_.changes)) return wait_for_the_kubelet(pod);
    reach("allocated", "the node has granted them");
    return look_at_the_kernel(pod);
  }

  Ending wait_for_the_kubelet(const Pod& pod) {
    const Stage stage = pod.resize ? pod.resize->stage : Stage::kProposed;
    const bool may_be_old = pod.resize && condition_before_ && pod.resize->since &&
                            pod.resize->stage == condition_before_->stage &&
                            pod.resize->message == condition_before_->message && elapsed() < kOldConditionLasts;
    if (stage == Stage::kInfeasible) {
      at_the_timeout_ = {
          ResizeOutcome::kInfeasible,
          fmt::format("{} can never grant that{}; the old values stay in force", pod.node, detail_of(pod)),
          "resize it to values that fit, or recreate the pod on a larger node"};
      return may_be_old ? std::nullopt : Ending(at_the_timeout_);
    }
    if (stage == Stage::kDeferred) {
      at_the_timeout_ = {
          ResizeOutcome::kDeferred,
          fmt::format("{} has no room for it now{}; the kubelet keeps trying, and the old values stay until then",
                      pod.node, detail_of(pod)),
          "make room on the node and run this again, or resize it to values that fit"};
      if (!may_be_old && !std::exchange(has_told_of_deferral_, true))
        context_.notify("deferred", "waiting for room on " + pod.node);
    } else {
      at_the_timeout_ = {
          ResizeOutcome::kTimedOut,
          fmt::format("the kubelet on {} has not granted the new values yet{}", pod.node, detail_of(pod)),
          fixes_.describe(pod).text()};
    }
    return std::nullopt;
  }

  Ending look_at_the_kernel(const Pod& pod) {
    std::optional<Observation> seen;
    const auto observed =
        observe(sources_, context_, {}, false, [&](Observation&& observation) { seen = std::move(observation); });
    context_.progress.clear();
    if (!seen || seen->pods.empty() || seen->pods[0].uid != pod.uid) {
      at_the_timeout_ = {ResizeOutcome::kUnknown,
                         "the kernel can't be read" + (observed ? "" : ": " + observed.error().message),
                         "run this again"};
      return std::nullopt;
    }
    const Pod& judged = seen->pods[0];
    // Only a spec that is still ours, and still granted, says anything of our values.
    const Container& container = *std::ranges::find(judged.containers, container_.name, &Container::name);
    if (!changes_for(container).empty() || container.state != Container::State::kRunning ||
        !is_allocated(judged, container, options_.changes))
      return std::nullopt;
    KernelView view = view_of(judge(*seen, {fixes_, true}), container_.name, options_.changes);
    if (view.wrong.empty() && view.unknown.empty() && !view.held.empty()) {
      reach("in-kernel", "the kernel holds them");
      return Resized{ResizeOutcome::kInForce, "the kernel holds the new values", "", std::move(view.held)};
    }
    if (view.wrong.empty()) {
      const Finding gap = view.unknown.empty() ? Finding{.reason = "it holds no value to compare"} : view.unknown[0];
      at_the_timeout_ = {ResizeOutcome::kUnknown,
                         "the node has granted the new values, but what the kernel holds can't be told: " + gap.reason,
                         gap.fix.text(), std::move(view.unknown)};
      return seen->gap.is_for_want_of_a_right() ? Ending(at_the_timeout_) : std::nullopt;
    }
    if (judged.resize) {
      disagrees_since_.reset();
      at_the_timeout_ = {ResizeOutcome::kTimedOut, "the kubelet is still at work on it" + detail_of(judged),
                         fixes_.describe(judged).text(), std::move(view.wrong)};
      return std::nullopt;
    }
    const Finding first = view.wrong[0];
    at_the_timeout_ = {ResizeOutcome::kKernelDisagrees,
                       "Kubernetes says that it is done, but the kernel disagrees: " + first.reason,
                       (first.fix.is_empty() ? fixes_.describe(judged) : first.fix).text(), std::move(view.wrong)};
    if (!disagrees_since_) disagrees_since_ = elapsed();
    return elapsed() - *disagrees_since_ >= kDisagreementLasts ? Ending(at_the_timeout_) : std::nullopt;
  }

  const ResizeOptions& options_;
  const RunContext& context_;
  Client& client_;
  NodeReader& reader_;
  Fixes fixes_;
  Sources sources_;
  Clock::time_point began_ = Clock::now();
  Collection pods_;
  Pod pod_;  // both as before the patch
  Container container_;
  Rare<Resize> condition_before_;
  std::optional<Bytes> usage_;  // kept, so that a conflict costs no second scrape
  std::vector<std::pair<std::string_view, Duration>> stages_;
  Resized at_the_timeout_{ResizeOutcome::kTimedOut, "the pod kept changing", "run this again"};
  std::optional<Duration> disagrees_since_;
  bool has_restarted_ = false;
  bool has_told_of_deferral_ = false;
};

}  // namespace

Result<Resized> resize(const ResizeOptions& options, const RunContext& context) {
  // Here, so that a wrong path is told before the pod is changed.
  if (!options.sources.reader.cgroup_root.empty()) TRY(read_cgroup_tree(options.sources.reader.cgroup_root));
  Client& client = *TRY(context.connect());
  const auto reader = TRY(make_node_reader(client, options.sources.reader));
  return Resizer(options, context, client, *reader).run();
}

}  // namespace inforce::limits
