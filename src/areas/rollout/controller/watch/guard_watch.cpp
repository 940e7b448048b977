#include "areas/rollout/controller/watch/guard_watch.h"

#include <fmt/ranges.h>

#include "areas/rollout/api/fingerprint.h"
#include "areas/rollout/check/guards.h"
#include "areas/rollout/install/install.h"
#include "kube/client/objects.h"

namespace inforce::rollout {
namespace {

constexpr std::chrono::seconds kLoadingTime{1};

}  // namespace

GuardWatch::GuardWatch(Client& client, Handler handler)
    : handler_(std::move(handler)),
      configurations_(
          client, {Collection(resources::kMutatingWebhooks), "", field_equals("metadata.name", kWebhookName)},
          {.cut_down =
               [](const Value& object) {
                 const ObjectMeta meta = ObjectMeta::of(object);
                 return Configuration{fmt::format("{}@{}", meta.uid, meta.generation), workloads_webhook(object)};
               },
           .key_of = [](const Configuration&) { return std::string(); },
           .on_change =
               [this](const std::string&) {
                 if (!configurations_.is_whole()) return;
                 loaded_at_ = EventLoop::Clock::now() + kLoadingTime;
                 handler_.on_change("");
               },
           .on_listed =
               [this] {
                 configurations_are_off_ = false;
                 handler_.on_settled();
               }},
          [this](const ApiError& error) { on_error("its webhook", error, configurations_are_off_); }),
      namespaces_(
          client, {.collection = Collection(resources::kNamespaces), .mask = with_labels()},
          {.cut_down =
               [](const Value& object) { return Namespace{name_of(object), to_labels(object["metadata"]["labels"])}; },
           .key_of = &Namespace::name,
           .on_change =
               [this](const std::string& name) {
                 if (namespaces_.is_whole()) handler_.on_change(name);
               },
           .on_listed =
               [this] {
                 namespaces_are_off_ = false;
                 handler_.on_settled();
               }},
          [this](const ApiError& error) { on_error("a namespace's labels", error, namespaces_are_off_); }) {}

void GuardWatch::on_error(std::string_view what, const ApiError& error, bool& is_off) const {
  if (!error.is_forbidden()) {
    handler_.warn(error.message);
  } else if (!std::exchange(is_off, true)) {
    handler_.warn(fmt::format(
        "protection is not proved again after a change of {}, until the role is that of `inforce rbac controller`: {}",
        what, error.message));
    handler_.on_settled();
  }
}

bool GuardWatch::is_settled() const {
  return (configurations_.is_whole() || configurations_are_off_) && (namespaces_.is_whole() || namespaces_are_off_);
}

std::optional<Labels> GuardWatch::labels_of(const std::string& namespace_name) const {
  std::vector<Namespace> found = namespaces_.under(namespace_name);
  return namespaces_are_off_ || found.empty() ? std::nullopt : std::optional(std::move(found.front().labels));
}

void GuardWatch::add_to(Observed& observed) const {
  const Workload& workload = *observed.workload;
  const std::optional<Labels> namespace_labels = labels_of(workload.meta.namespace_name);
  std::string version;
  if (!configurations_are_off_) {
    observed.why_unguarded = "mutatingwebhookconfiguration/inforce is gone, or has no webhook for Deployments";
    for (const Configuration& configuration : configurations_.under("")) {
      version = configuration.version;
      if (configuration.webhook)
        observed.why_unguarded = why_unguarded(*configuration.webhook, namespace_labels, workload);
    }
  }
  observed.guard_version = digest_of(fmt::format("{} {} {} {} {}", version, namespace_labels.value_or(Labels()),
                                                 workload.meta.uid, workload.labels, workload.fingerprint));
}

}  // namespace inforce::rollout
