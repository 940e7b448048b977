#include "cli/source_flags.h"

#include "base/text.h"

namespace inforce::cli {

void SourceFlags::declare_pod_argument(Flags& flags) { flags.text("POD", "", sources_.scope.name, "Only this pod"); }

void SourceFlags::declare_one_pod(Flags& flags) {
  flags.text("POD", "", sources_.scope.name, "The pod", true);
  flags.text("-n,--namespace", "NAME", sources_.scope.namespace_name, "Its namespace, if not the context's");
  flags.text("--cgroup-root", "DIR", sources_.cgroup_root, "On its node: read this tree, not the kubelet's metrics");
}

void SourceFlags::declare_idle_namespace(Flags& flags) {
  flags.text("-n,--namespace", "NAME", sources_.scope.namespace_name,
             "It must exist, but narrows nothing: rules have no namespace");
  flags.toggle("-A,--all-namespaces", sources_.all_namespaces, "No effect");
}

void SourceFlags::declare_scope(Flags& flags, std::string_view objects) {
  flags.heading(fmt::format("Which {} (by default, those of the context's namespace)", objects));
  flags.text("-n,--namespace", "NAME", sources_.scope.namespace_name, "Those of this namespace");
  flags.toggle("-A,--all-namespaces", sources_.all_namespaces, "Those of all namespaces");
  flags.text("-l,--selector", "LABELS", selector_, "Those with these labels, such as app=web");
}

void SourceFlags::declare(Flags& flags) {
  declare_scope(flags, "pods");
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
  sources.scope.selector = TRY(Selector::parse(selector_));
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
