#include "limits/fixes.h"

#include "base/text.h"

namespace inforce::limits {
namespace {

std::string on(const std::string& node) { return fmt::format("on {}: ", node.empty() ? "its node" : shell_word(node)); }

// From the API server's refusal: User "alice" cannot ...
std::string user_in(std::string_view refusal) { return std::string(between(refusal, "User \"", "\"")); }

}  // namespace

std::string Fixes::on_pod(std::string_view verb, const Pod& pod) const {
  const std::string scope = pod.namespace_name.empty() ? "" : " -n " + name_word(pod.namespace_name);
  return fmt::format("{}{} {} pod {}", kubectl_, scope, verb, name_word(pod.name));
}

std::string Fixes::recreate(const Pod& pod) const {
  if (pod.static_hash) return on(pod.node) + "move the static pod's manifest away until the pod has stopped, then back";
  if (pod.has_controller) return place_ + on_pod("delete", pod);
  // Nothing else would bring this pod back, so its spec is saved before it is deleted.
  const std::string backup = name_word(url_encode(pod.name) + ".pod.bak");
  return fmt::format("{0}{1} -o yaml > {2} && {3} replace --force -f {2}", place_, on_pod("get", pod), backup,
                     kubectl_);
}

std::string Fixes::describe(const Pod& pod) const { return place_ + on_pod("describe", pod); }

std::string Fixes::close(const Gap& gap, const std::string& node) const {
  const std::string user = user_in(gap.reason);
  if (gap.cause == Gap::Cause::kOther || user.empty()) return node.empty() ? "" : read_on_node(node);
  const bool is_pods = gap.cause == Gap::Cause::kMayNotListPods;
  const std::string_view role = is_pods ? "inforce-pods" : "inforce-kubelets";
  const std::string_view kind = gap.namespace_name.empty() ? "clusterrole" : "role";
  // With none of our flags, which lead to the user who lacks the right.
  const std::string create =
      "kubectl" + (gap.namespace_name.empty() ? "" : " -n " + name_word(gap.namespace_name)) + " create";
  return fmt::format("as a cluster admin: {0} {1} {2} {3}; {0} {1}binding {4} --{1}={2} {5}", create, kind, role,
                     is_pods ? "--verb=get,list --resource=pods" : "--verb=get --resource=nodes/proxy",
                     shell_word(fmt::format("{}:{}", role, user)), shell_word("--user=" + user));
}

std::string Fixes::save_kubelet_config(const std::string& node) const {
  if (node.empty()) return "";
  return fmt::format("{}{} get --raw /api/v1/nodes/{}/proxy/configz > configz.json # for --kubelet-config", place_,
                     kubectl_, url_encode(node));
}

std::string Fixes::read_on_node(const std::string& node) {
  if (node.empty()) return "";
  return fmt::format("{}inforce limits check --node {} --cgroup-root /sys/fs/cgroup", on(node), name_word(node));
}

std::string Fixes::search_kubelet_log(const std::string& node, const std::string& text) {
  return fmt::format("{}journalctl --grep {}", on(node), name_word(text));
}

}  // namespace inforce::limits
