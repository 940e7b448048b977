#include "areas/admission/rules/backend.h"

#include <algorithm>

#include "base/text.h"
#include "kube/client/api.h"
#include "kube/client/objects.h"

namespace inforce::admission {
namespace {

// Endpoints go by the name of the Service's port, which is empty if it has just one.
bool serves_port(const Value& holder, const std::string& port_name) {
  return std::ranges::any_of(holder["ports"].children,
                             [&](const Value& port) { return port["name"].text == port_name; });
}

std::size_t ready_in_slices(const std::vector<Value>& slices, const std::string& port_name) {
  std::size_t ready = 0;
  for (const Value& slice : slices) {
    if (!serves_port(slice, port_name)) continue;
    for (const Value& endpoint : slice["endpoints"].children)
      ready += !endpoint["conditions"]["ready"].is_false() ? 1 : 0;
  }
  return ready;
}

std::size_t ready_in_endpoints(const Value& endpoints, const std::string& port_name) {
  std::size_t ready = 0;
  for (const Value& subset : endpoints["subsets"].children)
    ready += serves_port(subset, port_name) ? subset["addresses"].children.size() : 0;
  return ready;
}

// A pod may have more labels than its Service selects by, such as the one that exempts it.
std::optional<Labels> read_pod_labels(Client& client, const std::string& namespace_name, const Value& selector) {
  if (selector.children.empty()) return std::nullopt;
  Value label_selector;
  label_selector.set("matchLabels", selector);
  const auto page = fetch_object(
      client,
      ListQuery{Collection(resources::kPods, namespace_name), Selector::of(label_selector).text()}.request("limit=1"));
  const bool has_pod = page && !(*page)["items"].children.empty();
  return to_labels(has_pod ? (*page)["items"].children[0]["metadata"]["labels"] : selector);
}

}  // namespace

ApiResult<Backend> read_backend(Client& client, const ServiceName& service) {
  // The server takes any text for these two.
  if (!path_segment(service.namespace_name) || !path_segment(service.name)) return Backend{};
  const std::string& namespace_name = service.namespace_name;
  auto found = Api<>(client, resources::kServices, namespace_name).get(service.name);
  if (!found && found.error().is_not_found()) return Backend{};
  const Value spec = TRY(std::move(found))["spec"];
  if (spec["type"].text == "ExternalName") return Backend{.exists = true, .is_external = true};

  Backend backend{.exists = true,
                  .is_headless = spec["clusterIP"].text == "None",
                  .pod_labels = read_pod_labels(client, namespace_name, spec["selector"])};
  const auto slices = Api<>(client, resources::kEndpointSlices, namespace_name)
                          .list({.label_selector = "kubernetes.io/service-name=" + service.name});
  Value endpoints;
  if (!slices || slices->empty()) {
    // Written by hand, they have no slices until a controller mirrors them.
    auto older = fetch_object(
        client, Collection(resources::kEndpoints, namespace_name).get(service.name, {.drops_warnings = true}));
    if (!older && !slices) return tl::unexpected(slices.error());
    endpoints = std::move(older).value_or(Value{});
  }
  for (const Value& port : spec["ports"].children) {
    const std::string& name = port["name"].text;
    if (port["protocol"].text == "TCP")
      backend.ports.push_back(
          {port["port"].text, (slices ? ready_in_slices(*slices, name) : 0) + ready_in_endpoints(endpoints, name)});
  }
  return backend;
}

std::string why_it_is_down(const Backend& backend, const Webhook& webhook) {
  const std::string service = "its Service " + webhook.service->text();
  if (!backend.exists) return service + " does not exist";
  if (backend.is_external) return "";
  const auto port = std::ranges::find(backend.ports, webhook.port, &Backend::Port::number);
  if (port == backend.ports.end()) return fmt::format("{} has no port {}", service, webhook.port);
  return port->ready > 0 ? "" : service + " has no ready endpoints";
}

}  // namespace inforce::admission
