#include "areas/limits/commands/source_flags.h"

#include "base/text.h"

namespace inforce::cli {

void SourceFlags::declare_pod_argument(Flags& flags) { flags.text("POD", "", sources_.scope.name, "Only this pod"); }

void SourceFlags::declare_one_pod(Flags& flags) {
  flags.text("POD", "", sources_.scope.name, "The pod", true);
  flags.text("-n,--namespace", "NAME", scope_.namespace_name, "Its namespace, if not the context's");
  flags.text("--cgroup-root", "DIR", sources_.reader.cgroup_root,
             "On its node: read this tree, not the kubelet's metrics");
  declare_route(flags);
}

void SourceFlags::declare_route(Flags& flags) {
  limits::ReaderOptions& reader = sources_.reader;
  flags.text("--evidence", "SOURCE", route_, "kubelet (through the API server), agent or direct");
  flags.text("--agent-namespace", "NAME", reader.agent_namespace, "Where the agents run (inforce)");
  flags.text("--kubelet-ca", "FILE", reader.kubelet_authority_file,
             "For direct: the kubelets' authority (the cluster's)");
  flags.toggle("--kubelet-insecure-tls", reader.skips_kubelet_verification,
               "For direct: send credentials to an unverified kubelet");
}

void SourceFlags::declare(Flags& flags) {
  scope_.declare(flags, "pods");
  declare_after_scope(flags);
}

void SourceFlags::declare_after_scope(Flags& flags) {
  flags.text("--node", "NODE", sources_.scope.node,
             "Those on this node; of all namespaces, unless -n or a pod is given");
  flags.texts("-f,--filename", "FILE", sources_.pod_files, "Those in this file, folder or - (stdin); needs no cluster");

  flags.heading("Evidence (by default from the kubelets, or from the agents if that is forbidden)");
  declare_route(flags);
  flags.text("--cgroup-root", "DIR", sources_.reader.cgroup_root, "/sys/fs/cgroup, or a copy of it; with --node or -f");
  flags.text("--kubelet-metrics", "FILE", sources_.kubelet_metrics, "A kubelet's saved /metrics/cadvisor; with -f");
  flags.text("--kubelet-config", "FILE", sources_.kubelet_files.config,
             "A kubelet's saved /configz, or its configuration file");
  flags.text("--kubelet-config-dir", "DIR", sources_.kubelet_files.drop_ins, "The folder of that file's drop-ins");
  flags.text("--capture", "FILE", sources_.capture, "Pods and evidence from `inforce limits capture`");
  flags.text("--settle", "TIME", settle_, "Longest wait for a missing or ownerless cgroup to settle");
}

Result<limits::Sources> SourceFlags::resolve() const {
  limits::Sources sources = sources_;
  sources.narrow_to(TRY(scope_.resolve()));
  limits::ReaderOptions& reader = sources.reader;
  reader.route = TRY(limits::parse_route(route_));
  if (!route_.empty() && (sources.is_offline() || !reader.cgroup_root.empty()))
    return fail("--evidence is for a cluster's nodes, so it can't go with -f, --capture or --cgroup-root");
  if (reader.route != limits::Route::kDirect &&
      (reader.skips_kubelet_verification || !reader.kubelet_authority_file.empty()))
    return fail("--kubelet-ca and --kubelet-insecure-tls go with --evidence direct");
  if (!settle_.empty()) sources.settle = TRY(in_context("--settle", parse_duration(settle_)));
  for (const std::string_view prefix : {"pod/", "pods/", "po/"}) {
    if (sources.scope.name.starts_with(prefix) && sources.scope.name != prefix)
      sources.scope.name.erase(0, prefix.size());
  }
  if (const auto parts = split(sources.scope.name, '/'); parts.size() == 2) {
    return fail("a pod's namespace goes in a flag: -n {} {}", shell_word(parts[0]), shell_word(parts[1]));
  }
  return sources;
}

}  // namespace inforce::cli
