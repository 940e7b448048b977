#include "areas/admission/audit/replay.h"

#include <deque>
#include <map>
#include <unordered_set>

#include "areas/admission/dry_run/dry_run.h"
#include "areas/admission/dry_run/next_pod.h"
#include "kube/runtime/watcher.h"

namespace inforce::admission {
namespace {

using Clock = EventLoop::Clock;
using Cause = Refusal::Cause;

constexpr std::size_t kMostQueuedBytes = std::size_t{4} << 20;
constexpr int kMostFailedLists = 3;
// After this many in a row the server is taken to be gone, rather than each object waiting for it in turn.
constexpr std::size_t kMostUnanswered = 50;

class Replay {
 public:
  Replay(Client& client, const ReplayOptions& options, const std::function<void(Replayed)>& on_result)
      : client_(client),
        options_(options),
        on_result_(on_result),
        watcher_(client, {Collection(options.resource.resource(), options.namespace_name), options.selector.text()},
                 {.on_list_start =
                      [this] {
                        if (options_.shared_pods != nullptr) options_.shared_pods->start_over();
                      },
                  .on_object = [this](WatchEvent::Type type, JsonView object) { return on_object(type, object); },
                  .on_listed = [this] { on_listed(); },
                  .on_error = [this](const ApiError& error) { on_error(error); }}),
        end_of_watch_(client.loop()),
        pace_(client.loop()) {}
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay() {
    for (const auto& [key, request] : running_) client_.cancel(request);
  }

  ApiResult<void> run() {
    EventLoop& loop = client_.loop();
    while (!is_through()) {
      start_what_is_due();
      for (Replayed& result : std::exchange(results_, {})) on_result_(std::move(result));
      if (phase_ != Phase::kOver) queued_bytes_ > kMostQueuedBytes ? watcher_.pause() : watcher_.resume();
      if (is_through()) break;
      if (!loop.wait_until([this] { return std::exchange(has_news_, false) || !results_.empty(); }) &&
          loop.is_interrupted()) {
        const bool is_in_first_pass = !queue_.empty() && !queue_.front().is_new;
        if (phase_ != Phase::kWatching || is_in_first_pass)
          return tl::unexpected(ApiError{{"interrupted before all objects were seen"}});
        loop.set_interrupted(false);
        end_watch();
      }
    }
    return error_ ? tl::unexpected(*error_) : ApiResult<void>();
  }

 private:
  enum class Phase { kFirstList, kWatching, kLastList, kOver };

  struct Queued {
    std::string json;
    Identity identity;
    bool is_new;
  };

  [[nodiscard]] bool is_through() const {
    return phase_ == Phase::kOver && queue_.empty() && under_way_.empty() && running_.empty() && results_.empty();
  }

  Status on_object(WatchEvent::Type type, JsonView object) {
    Identity identity = TRY(parse_identity(object));
    if (options_.shared_pods != nullptr) options_.shared_pods->add(object);
    if (type == WatchEvent::Type::kDeleted) seen_.erase(identity.uid);
    if (type == WatchEvent::Type::kDeleted || phase_ == Phase::kOver || !seen_.insert(identity.uid).second) return {};
    failed_lists_ = 0;
    queued_bytes_ += object.text().size();
    std::string json;
    json.reserve(object.text().size() + JsonView::kPadding);
    queue_.push_back({std::move(json.assign(object.text())), std::move(identity), phase_ != Phase::kFirstList});
    has_news_ = true;
    return {};
  }

  void on_listed() {
    if (options_.shared_pods != nullptr) options_.shared_pods->end(true);
    if (phase_ == Phase::kFirstList && options_.watch) {
      phase_ = Phase::kWatching;
      end_of_watch_.set(*options_.watch, [this] { end_watch(); });
    } else if (phase_ != Phase::kWatching) {
      end(std::nullopt);
    }
  }

  // The watch may be broken or behind, and only a list shows that nothing is missing.
  void end_watch() {
    end_of_watch_.cancel();
    phase_ = Phase::kLastList;
    failed_lists_ = 0;
    watcher_.list_again();
    has_news_ = true;
  }

  // A long list at a low rate expires, and is begun again. That gets further each time, as seen objects are skipped.
  void on_error(const ApiError& error) {
    const bool is_final = error.status == 401 || error.is_forbidden() || error.is_not_found() || error.status == 400;
    if (phase_ == Phase::kWatching ? error.is_forbidden() && ++failed_lists_ >= kMostFailedLists
                                   : is_final || ++failed_lists_ >= kMostFailedLists)
      end(error);
  }

  void end(std::optional<ApiError> error) {
    if (phase_ == Phase::kOver) return;
    error_ = std::move(error);
    phase_ = Phase::kOver;
    end_of_watch_.cancel();
    watcher_.pause();
    has_news_ = true;
  }

  void start_what_is_due() {
    while ((!queue_.empty() || !under_way_.empty()) && running_.size() < options_.concurrency) {
      if (under_way_.empty()) {
        Queued next = std::move(queue_.front());
        queue_.pop_front();
        queued_bytes_ -= next.json.size();
        begin_trial(next);
        continue;
      }
      const auto now = Clock::now();
      if (now < next_start_) {
        pace_.set(std::chrono::ceil<Duration>(next_start_ - now), [this] { has_news_ = true; });
        return;
      }
      send(under_way_.front());
      under_way_.pop_front();
      // Timers are coarse, so a little lateness is made up for.
      if (options_.rate > 0)
        next_start_ = std::max(next_start_, now - Duration(5)) +
                      std::chrono::nanoseconds(std::chrono::seconds(1)) / options_.rate;
    }
  }

  void begin_trial(Queued& next) {
    const ApiResource& resource = options_.resource;
    const std::string& namespace_name = next.identity.namespace_name;
    Replayed result{.object = {.kind = resource.kind, .namespace_name = namespace_name, .name = next.identity.name},
                    .is_new = next.is_new};
    auto object = parse_object(JsonView(next.json));
    if (const Status named = collection_in(namespace_name).check(); !object || !named) {
      result.refusal = {.cause = Cause::kOther, .message = (object ? named.error() : object.error()).message};
      results_.push_back(std::move(result));
      return;
    }
    if ((*object)["metadata"]["deletionTimestamp"].is_set()) return;
    result.created = creation_of(*object);
    result.has_ephemeral_containers =
        resource.kind == "Pod" && !(*object)["spec"]["ephemeralContainers"].children.empty();
    result.object.workload = workload_of(*object);
    result.object.labels = std::make_shared<Labels>(to_labels((*object)["metadata"]["labels"]));
    // A list's items don't name their kind.
    object->set("apiVersion", resource.api_version());
    object->set("kind", resource.kind);
    if (options_.next_pods) {
      auto pod = next_pod_of(*object);
      if (!pod || !options_.next_pods->matches(to_labels((*pod)["metadata"]["labels"]))) return;
      object = std::move(*pod);
    }
    if (!options_.is_tried(result.object)) return;
    if (const auto refused = closed_namespaces_.find(namespace_name); refused != closed_namespaces_.end()) {
      result.refusal = refused->second;
      results_.push_back(std::move(result));
      return;
    }
    const bool may_be_mutated = options_.may_be_mutated(result.object);
    under_way_.push_back(std::make_shared<Trial>(std::move(result), std::move(*object), may_be_mutated));
  }

  [[nodiscard]] Collection collection_in(const std::string& namespace_name) const {
    return Collection(options_.next_pods ? resources::kPods : options_.resource.resource(), namespace_name);
  }

  void send(const std::shared_ptr<Trial>& trial) {
    Request request = dry_run(collection_in(trial->result.object.namespace_name), trial->object());
    const std::size_t key = ++last_key_;
    running_[key] = client_.start_fetch(std::move(request), [this, key, trial](const ApiResult<std::string>& reply) {
      running_.erase(key);
      on_reply(trial, reply);
    });
  }

  void on_reply(const std::shared_ptr<Trial>& trial, const ApiResult<std::string>& reply) {
    has_news_ = true;
    unanswered_ = !reply && reply.error().status == 0 ? unanswered_ + 1 : 0;
    if (unanswered_ >= kMostUnanswered) {
      end(reply.error());
      error_ = reply.error();
      queue_.clear();
    }
    if (trial->take(reply)) {
      under_way_.push_back(trial);
      return;
    }
    Replayed& result = trial->result;
    if (result.refusal && result.refusal->cause == Cause::kNoRight)
      closed_namespaces_.emplace(result.object.namespace_name, *result.refusal);
    results_.push_back(std::move(result));
  }

  Client& client_;
  const ReplayOptions& options_;
  const std::function<void(Replayed)>& on_result_;
  Watcher watcher_;
  Alarm end_of_watch_;
  Alarm pace_;
  Phase phase_ = Phase::kFirstList;
  bool has_news_ = false;
  std::unordered_set<std::string> seen_;  // UIDs
  std::deque<Queued> queue_;
  std::size_t queued_bytes_ = 0;
  std::deque<std::shared_ptr<Trial>> under_way_;  // each waits to send its next dry run
  std::map<std::size_t, Client::Id> running_;
  std::size_t last_key_ = 0;
  std::vector<Replayed> results_;
  std::map<std::string, Refusal> closed_namespaces_;
  Clock::time_point next_start_;
  int failed_lists_ = 0;
  std::size_t unanswered_ = 0;
  std::optional<ApiError> error_;
};

}  // namespace

ApiResult<void> replay(Client& client, const ReplayOptions& options, const std::function<void(Replayed)>& on_result) {
  TRY(as_api_result(Collection(options.resource.resource(), options.namespace_name).check()));
  return Replay(client, options, on_result).run();
}

}  // namespace inforce::admission
