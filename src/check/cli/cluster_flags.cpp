#include "check/cli/cluster_flags.h"

#include "base/text.h"
#include "check/cli/output.h"

namespace inforce::cli {

void ClusterFlags::declare(Flags& flags) {
  flags.heading("Cluster, as with kubectl");
  flags.text("--kubeconfig", "FILE", kubeconfig_.kubeconfig, "Use this kubeconfig, not KUBECONFIG or ~/.kube/config");
  flags.text("--context", "NAME", kubeconfig_.context, "Use this context, not the current one");
  flags.text("--as", "USER", kubeconfig_.impersonation.user, "Impersonate this user");
  flags.texts("--as-group", "GROUP", kubeconfig_.impersonation.groups, "Impersonate this group");
  flags.text("--as-uid", "UID", kubeconfig_.impersonation.uid, "Impersonate this UID");
  flags.text("--request-timeout", "TIME", request_timeout_, "Give up on one request after this long, such as 10s");
}

std::vector<std::string> ClusterFlags::to_arguments() const {
  const Impersonation& as = kubeconfig_.impersonation;
  std::vector<std::string> all{"--kubeconfig=" + kubeconfig_.kubeconfig, "--context=" + kubeconfig_.context,
                               "--as=" + as.user, "--as-uid=" + as.uid, "--request-timeout=" + request_timeout_};
  for (const std::string& group : as.groups) all.push_back("--as-group=" + group);
  std::erase_if(all, [](const std::string& flag) { return flag.find('=') + 1 == flag.size(); });
  return all;
}

Result<RunContext> ClusterFlags::run_context() {
  const Duration timeout = TRY(in_context("--request-timeout", parse_duration(request_timeout_)));
  const auto notify = [this](std::string_view label, std::string_view text) {
    progress_.clear();
    print_notice(label, text);
  };
  const auto warn = [notify](const std::string& text) { notify("warning", text); };
  const auto connect_apart = [this, timeout](EventLoop& loop) -> Result<std::unique_ptr<Client>> {
    return std::make_unique<Client>(loop, TRY(load_client_config(kubeconfig_)), ClientOptions{timeout});
  };
  const auto connect = [this, timeout, warn]() -> Result<Client*> {
    if (!client_)
      client_ = std::make_unique<Client>(loop_, TRY(load_client_config(kubeconfig_)), ClientOptions{timeout, warn});
    return client_.get();
  };
  std::string kubectl_flags;
  if (!kubeconfig_.kubeconfig.empty()) kubectl_flags += " " + shell_word("--kubeconfig=" + kubeconfig_.kubeconfig);
  if (!kubeconfig_.context.empty()) kubectl_flags += " " + shell_word("--context=" + kubeconfig_.context);
  return RunContext{connect, kubectl_flags, progress_, notify, connect_apart};
}

}  // namespace inforce::cli
