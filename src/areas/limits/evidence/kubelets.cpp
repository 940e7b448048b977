#include "areas/limits/evidence/kubelets.h"

#include "base/text.h"
#include "kube/client/collection.h"
#include "node/cgroup/kubelet_metrics.h"

namespace inforce::limits {
namespace {

// Longer than the 30 s after which the API server gives up dialling, so that its reason is the one shown.
constexpr Duration kKubeletTimeout = std::chrono::seconds(45);

Request request_to(const std::string& node, std::string_view path) {
  const std::string subresource = fmt::format("proxy/{}", path);
  Request request = Collection(resources::kNodes).get(node, {.subresource = subresource, .timeout = kKubeletTimeout});
  request.is_proxied = true;
  return request;
}

Gap gap_of(const ApiError& error) {
  // A 403 may also be the kubelet's own, to the API server, which no right of the user's would cure.
  const auto refusal = error.message.find("User \"");
  if (!error.is_forbidden() || refusal == std::string::npos) {
    return {.reason = "the kubelet's metrics can't be read: " + error.message};
  }
  return {Gap::Cause::kMayNotReadKubelets,
          fmt::format("reading the kubelet's metrics is forbidden: {}. The missing right is `get nodes/proxy`, a broad "
                      "one: it also allows running commands in containers",
                      error.message.substr(refusal))};
}

}  // namespace

void fetch_cgroups(Client& client, const std::string& node, std::function<void(Result<NodeCgroups, Gap>)> done,
                   const std::string& usage_of) {
  const auto parser = std::make_shared<KubeletMetricsParser>();
  Request request = request_to(node, "metrics/cadvisor");
  request.accept = "text/plain, */*";
  request.on_try = [parser, usage_of] { *parser = KubeletMetricsParser(usage_of); };
  request.on_body = [parser](std::string_view piece) { return parser->feed(piece); };
  client.start_stream(std::move(request), [parser, done = std::move(done)](const ApiResult<void>& reply) {
    if (!reply) {
      done(tl::unexpected(gap_of(reply.error())));
    } else if (auto cgroups = parser->finish()) {
      done(std::move(*cgroups));
    } else {
      done(tl::unexpected(Gap{.reason = cgroups.error().message}));
    }
  });
}

void fetch_kubelet_config(Client& client, const std::string& node,
                          std::function<void(std::optional<KubeletConfig>)> done) {
  client.start_fetch(request_to(node, "configz"), [done = std::move(done)](ApiResult<std::string> body) {
    const auto document = read_document("configz", std::move(body).value_or(""));
    const auto config = document ? read_kubelet_config(Field("configz", *document)) : tl::unexpected(document.error());
    done(config ? std::optional(*config) : std::nullopt);
  });
}

}  // namespace inforce::limits
