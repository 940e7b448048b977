#include "areas/limits/evidence/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "areas/limits/evidence/capture.h"
#include "areas/limits/evidence/known_containers.h"
#include "areas/limits/evidence/scan.h"
#include "areas/limits/judge/judge.h"
#include "base/text.h"
#include "kube/api/manifests.h"
#include "kube/api/pod/pod_json.h"
#include "kube/client/pods.h"
#include "node/cgroup/kubelet_metrics.h"
#include "node/linux/cgroup_tree.h"

namespace inforce::limits {
namespace {

Status check_combination(const Sources& sources) {
  const bool has_files = !sources.pod_files.empty();
  const bool has_tree = !sources.reader.cgroup_root.empty();
  const bool has_metrics = !sources.kubelet_metrics.empty();
  if (!sources.capture.empty() && (has_files || has_tree || has_metrics)) {
    return fail("--capture holds both pods and evidence, so it can't go with -f, --cgroup-root or --kubelet-metrics");
  }
  if (has_tree && has_metrics) return fail("give either --cgroup-root or --kubelet-metrics, not both");
  if (has_files && !has_tree && !has_metrics)
    return fail("-f needs evidence to compare with: add --cgroup-root or --kubelet-metrics");
  if (has_metrics && !has_files) return fail("--kubelet-metrics needs the node's pods: add -f");
  if (has_tree && !has_files && sources.scope.node.empty()) {
    return fail("--cgroup-root needs to know whose tree it is: add --node, or -f with the node's pods");
  }
  if (!sources.scope.name.empty() && !sources.scope.selector.is_empty())
    return fail("give either a pod's name or -l, not both");
  if (!sources.scope.name.empty() && sources.all_namespaces && !sources.is_offline()) {
    return fail("a pod can't be looked up by name across all namespaces: use -n");
  }
  std::error_code error;
  if (has_tree && !std::filesystem::is_directory(sources.reader.cgroup_root, error)) {
    return fail("{}: {}", sources.reader.cgroup_root, error ? lowercase(error.message()) : "not a directory");
  }
  return {};
}

std::string describe(const PodScope& scope, std::string_view otherwise) {
  std::string text;
  if (!scope.name.empty()) text += " named " + scope.name;
  if (!scope.selector.is_empty()) text += " with labels " + scope.selector.text();
  if (!scope.node.empty()) text += " on " + scope.node;
  text += scope.namespace_name.empty() ? std::string(otherwise) : " in namespace " + scope.namespace_name;
  return std::string(trim(text));
}

// Metrics that can be read but hold nothing are a gap, not an error.
Status load_evidence(const Sources& sources, const std::map<std::string, std::vector<Pod>>& by_node, Observation& out) {
  if (!sources.reader.cgroup_root.empty()) {
    KnownContainers containers;
    for (const auto& [node, pods] : by_node) containers.add(pods);
    out.cgroups = std::make_shared<NodeCgroups>(TRY(containers.read_tree(sources.reader.cgroup_root)));
    return {};
  }
  auto input = TRY(TextReader::open(sources.kubelet_metrics));
  KubeletMetricsParser parser;
  // An empty file is one that was cut off.
  const std::string_view start = trim(TRY(input.peek(std::size_t{1} << 20)).text);
  if (!start.empty() && start.find("container_") == std::string_view::npos && !start.starts_with('#')) {
    return fail("{}: not a kubelet's metrics; they come from its /metrics/cadvisor", input.name());
  }
  for (auto piece = TRY(input.next()); !piece.empty(); piece = TRY(input.next()))
    TRY(in_context(input.name(), parser.feed(piece)));
  if (auto cgroups = in_context(input.name(), parser.finish())) {
    out.cgroups = std::make_shared<NodeCgroups>(std::move(*cgroups));
  } else {
    out.gap.reason = cgroups.error().message;
  }
  return {};
}

Result<std::string> observe_files(const Sources& sources, const ScanOptions& options, const ObservationSink& sink) {
  std::map<std::string, std::vector<Pod>> by_node;
  std::map<std::string, std::size_t> places;  // so that a pod that is given twice, alike, counts once
  const bool keep_labels = options.keep_labels || !options.scope.selector.is_empty();
  for (const std::string& argument : sources.pod_files) {
    for (const std::string& path : TRY(manifest_files(argument))) {
      auto input = TRY(TextReader::open(path));
      for (Pod& pod : TRY(read_pods(input, keep_labels))) {
        if (pod.node.empty() && is_judged(pod)) pod.node = options.scope.node;
        if (!options.scope.holds(pod) || !is_judged(pod)) continue;
        std::vector<Pod>& pods = by_node[pod.node];
        const auto [first, is_new] =
            places.try_emplace(fmt::format("{} {}/{}", pod.node, pod.namespace_name, pod.name), pods.size());
        if (is_new || pod_to_json(pods[first->second]) != pod_to_json(pod)) pods.push_back(std::move(pod));
      }
    }
  }
  const std::string where = describe(options.scope, "");
  if (by_node.empty())
    return fail("{}: holds no running pod{}{}", fmt::join(sources.pod_files, ", "), where.empty() ? "" : " ", where);

  Observation evidence{.time = wall_clock(), .kubelet = options.kubelet};
  TRY(load_evidence(sources, by_node, evidence));
  for (auto& [node, pods] : by_node) {
    Observation observation = evidence;
    observation.node = node;
    observation.pods = std::move(pods);
    sink(std::move(observation));
  }
  return describe(options.scope, fmt::format(" in {}", fmt::join(sources.pod_files, ", ")));
}

Result<std::string> observe_capture(const std::string& path, const ScanOptions& options, const ObservationSink& sink) {
  const PodScope& scope = options.scope;
  auto input = TRY(TextReader::open(path));
  std::optional<Time> taken;
  bool has_any = false;
  TRY(read_capture(input, [&](Observation&& observation) {
    taken = std::max(taken, std::optional(observation.time));
    if (!scope.node.empty() && !observation.node.empty() && observation.node != scope.node) return;
    const bool is_a_bare_gap = !observation.cgroups && observation.pods.empty();
    std::erase_if(observation.pods, [&](const Pod& pod) { return !scope.holds(pod); });
    if (!scope.takes_whole_nodes()) observation.orphans.clear();
    if (options.kubelet) observation.kubelet = options.kubelet;
    if (observation.pods.empty() && observation.orphans.empty() && !is_a_bare_gap) return;
    has_any = true;
    sink(std::move(observation));
  }));
  const std::string where = describe(scope, "");
  if (!has_any && !where.empty()) return fail("{}: holds no running pod {}", input.name(), where);
  return fmt::format("{}{}in the capture{}", where, where.empty() ? "" : ", ",
                     taken ? " of " + format_time(*taken) : "");
}

}  // namespace

Result<std::string> observe(const Sources& sources, const RunContext& context, const IgnoreList& ignores,
                            bool keep_labels, const ObservationSink& sink,
                            const std::function<void(const Pod&)>& on_starting) {
  TRY(check_combination(sources));
  ScanOptions options{sources.scope,  sources.reader, TRY(load_kubelet_config(sources.kubelet_files)),
                      sources.settle, keep_labels,    sources.shared_pods,
                      on_starting};
  PodScope& scope = options.scope;
  if (sources.all_namespaces) scope.namespace_name.clear();
  if (!sources.capture.empty()) return observe_capture(sources.capture, options, sink);
  if (!sources.pod_files.empty()) return observe_files(sources, options, sink);

  Client& client = *TRY(context.connect());
  const bool means_all = sources.all_namespaces || (!scope.node.empty() && scope.name.empty());
  scope.namespace_name = client.namespace_for(scope.namespace_name, means_all && scope.namespace_name.empty());
  TRY(scan_cluster(client, options, ignores, context.progress, sink));
  return describe(scope, " in all namespaces");
}

}  // namespace inforce::limits
