#include "client/objects.h"

namespace inforce {

ApiResult<Node> to_object(ApiResult<std::string> reply) { return from_reply(parse_object(TRY(std::move(reply)))); }

ApiResult<Node> get_object(Client& client, std::string path) {
  return to_object(client.fetch({.target = std::move(path)}));
}

ApiResult<std::vector<Node>> list_objects(Client& client, const ListQuery& query) {
  return list_as<Node>(client, query, [](Node object) { return object; });
}

std::string who_am_i(Client& client) {
  const ClientConfig& config = client.config();
  if (!config.impersonation.user.empty()) return config.impersonation.user;
  for (const std::string_view version : {"v1", "v1beta1"}) {
    const auto review =
        to_object(client.fetch({.method = "POST",
                                .target = fmt::format("/apis/authentication.k8s.io/{}/selfsubjectreviews", version),
                                .body = "{}",
                                .is_repeatable = true}));
    if (review) return (*review)["status"]["userInfo"]["username"].text;
  }
  return config.user.name.empty() ? "(not told by the server)"
                                  : fmt::format("{} (its name in the kubeconfig)", config.user.name);
}

ApiResult<Labels> labels_of_namespace(Client& client, const std::string& name) {
  const Request request{.target = "/api/v1/namespaces/" + TRY(as_api_result(path_segment(name))), .is_shared = true};
  return to_labels(TRY(to_object(client.fetch(request)))["metadata"]["labels"]);
}

}  // namespace inforce
