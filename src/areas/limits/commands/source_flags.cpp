#include "areas/limits/commands/source_flags.h"

#include "base/text.h"

namespace inforce::cli {

void SourceFlags::declare_pod_argument(Flags& flags) { flags.text("POD", "", sources_.scope.name, "Only this pod"); }

void SourceFlags::declare_one_pod(Flags& flags) {
  flags.text("POD", "", sources_.scope.name, "The pod", true);
  flags.text("-n,--namespace", "NAME", scope_.namespace_name, "Its namespace, if not the context's");
  flags.text("--cgroup-root", "DIR", sources_.cgroup_root, "On its node: read this tree, not the kubelet's metrics");
}

void SourceFlags::declare(Flags& flags) {
  scope_.declare(flags, "pods");
  declare_after_scope(flags);
}

void SourceFlags::declare_after_scope(Flags& flags) {
  flags.text("--node", "NODE", sources_.scope.node,
             "Those on this node; of all namespaces, unless -n or a pod is given");
  flags.texts("-f,--filename", "FILE", sources_.pod_files, "Those in this file, folder or - (stdin); needs no cluster");

  flags.heading("Evidence (by default, the kubelets' metrics, through the API server)");
  flags.text("--cgroup-root", "DIR", sources_.cgroup_root, "/sys/fs/cgroup, or a copy of it; with --node or -f");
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
