// The flags of `inforce controller` that are about releases.
#include <memory>

#include "areas/rollout/commands/commands.h"
#include "areas/rollout/controller/daemon.h"
#include "areas/rollout/install/crd.h"
#include "base/text.h"

namespace inforce::cli {
namespace {

struct ControllerFlags {
  rollout::ControllerOptions options{.registration = {.service = "inforce"}};
  bool prints_crd = false;
  bool prints_analysis_crd = false;
  std::string webhook_url;
  std::string certificate_lifetime = "8760h";
  std::string on_failure = "hold";
  std::string rollback_window = "0";
  std::string analysis;
  std::vector<std::string> proxies;
  rollout::PrometheusFlags prometheus;
};

Status read_controller_flags(ControllerFlags& flags) {
  rollout::ControllerOptions& options = flags.options;
  options.certificate_lifetime =
      TRY(parse_length("--certificate-lifetime", flags.certificate_lifetime, std::chrono::seconds(10)));
  options.releases.defaults = {
      TRY(in_context("--on-failure", rollout::parse_on_failure(flags.on_failure))),
      TRY(in_context("--rollback-window", rollout::parse_rollback_window(flags.rollback_window))),
      TRY(in_context("--analysis", rollout::parse_analysis_name(flags.analysis)))};
  options.releases.proxies = TRY(in_context("--proxies", rollout::parse_proxies(flags.proxies)));
  options.releases.prometheuses = TRY(rollout::parse_prometheuses(flags.prometheus));
  auto& url = options.registration.url;
  if (!flags.webhook_url.empty()) url = TRY(in_context("--webhook-url", Url::parse(flags.webhook_url, "https")));
  if (url && url->scheme != "https") return fail("--webhook-url: must be an https URL");
  if (options.listen.empty()) {
    const bool is_local = url && (url->host == "localhost" || url->host == "[::1]" || url->host.starts_with("127."));
    options.listen = is_local ? url->authority() : ":" + (url ? url->port : "9443");
  }
  return {};
}

}  // namespace

ControllerSetup declare_controller(Flags& flags) {
  const auto own = std::make_shared<ControllerFlags>();
  rollout::ControllerOptions& options = own->options;
  flags.heading("Releases");
  flags.toggle("--print-crd", own->prints_crd, "Only print the Rollout CRD");
  flags.toggle("--print-analysis-crd", own->prints_analysis_crd, "Only print the Analysis CRD");
  flags.heading("For a Rollout without the annotation of that name");
  flags.text("--on-failure", "hold|abort", own->on_failure, "What a release does when its canaries fail (hold)");
  flags.text("--rollback-window", "N", own->rollback_window,
             "A return to one of N earlier stable templates skips the steps (0)");
  flags.text("--analysis", "NAME", own->analysis, "The Analysis in its namespace that judges each step (none)");
  flags.heading("The only addresses that it calls; repeat a flag for several");
  flags.texts("--proxies", "CLASS=TARGET", own->proxies,
              "Ask each replica for a split: service/NAMESPACE/NAME:PORT, or URL,URL");
  flags.texts("--prometheus", "[NAME=]URL", own->prometheus.urls, "For an Analysis, which knows it by NAME (default)");
  flags.texts("--prometheus-namespaces", "NAME=SELECTOR", own->prometheus.namespaces,
              "The namespaces that may query it");
  flags.texts("--prometheus-token-file", "[NAME=]FILE", own->prometheus.token_files, "Its bearer token");
  flags.texts("--prometheus-ca-file", "[NAME=]FILE", own->prometheus.authority_files,
              "The authority of its certificate");
  flags.heading("The webhook, which releases need");
  flags.text("--webhook-url", "URL", own->webhook_url, "Outside the cluster: where the API server finds it");
  flags.text("--service", "NAME", options.registration.service, "In the cluster: its Service, on port 443 (inforce)");
  flags.text("--listen", "HOST:PORT", options.listen, "For HTTPS (:9443, or the URL's port)");
  flags.text("--certificate-lifetime", "TIME", own->certificate_lifetime, "Of the authority that it makes (8760h)");
  const auto crds_to_print = [own] {
    return (own->prints_crd ? rollout::crd_yaml() : "") +
           (own->prints_analysis_crd ? "---\n" + rollout::analysis_crd_yaml() : "");
  };
  const auto make = [own](bool installs_crds, ManagerOptions& of_manager) -> Result<MakeController> {
    if (!own->options.registration.url && environment("KUBERNETES_SERVICE_HOST").empty())
      return fail("outside a cluster, give --webhook-url: the address at which the API server reaches this process");
    own->options.installs_crds = installs_crds;
    own->options.registration.namespace_name = of_manager.namespace_name;
    return rollout::add_releases(own->options, of_manager);
  };
  return {crds_to_print, [own] { return read_controller_flags(*own); }, make};
}

}  // namespace inforce::cli
