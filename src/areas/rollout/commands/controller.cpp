// inforce controller
#include <memory>

#include "areas/rollout/commands/commands.h"
#include "areas/rollout/controller/daemon.h"
#include "areas/rollout/install/crd.h"
#include "base/async/stop_signals.h"
#include "base/text.h"
#include "check/cli/cluster_flags.h"
#include "check/cli/output.h"

namespace inforce::cli {
namespace {

struct ControllerFlags {
  rollout::ControllerOptions options{.registration = {.service = "inforce"}};
  bool prints_crd = false;
  bool prints_analysis_crd = false;
  std::string webhook_url;
  std::string lease_duration = "15s";
  std::string certificate_lifetime = "8760h";
  std::string on_failure = "hold";
  std::string rollback_window = "0";
  std::string analysis;
  std::vector<std::string> proxies;
  rollout::PrometheusFlags prometheus;
  ClusterFlags cluster;
};

Result<ExitCode> run(ControllerFlags& flags) {
  if (flags.prints_crd || flags.prints_analysis_crd) {
    if (flags.prints_crd) TRY(print(rollout::crd_yaml()));
    if (flags.prints_analysis_crd) TRY(print("---\n" + rollout::analysis_crd_yaml()));
    return ExitCode::kInForce;
  }
  rollout::ControllerOptions& options = flags.options;
  options.lease_duration = TRY(parse_length("--lease-duration", flags.lease_duration, std::chrono::seconds(2)));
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
  options.log = &print_log_line;
  Client& client = *TRY(TRY(flags.cluster.run_context()).connect());
  if (!url && environment("KUBERNETES_SERVICE_HOST").empty())
    return fail("outside a cluster, give --webhook-url: the address at which the API server reaches this process");
  if (options.registration.namespace_name.empty()) options.registration.namespace_name = client.default_namespace();
  const StopSignals signals(client.loop());
  TRY(rollout::run_controller(client, options));
  return ExitCode::kInForce;
}

}  // namespace

Action declare_controller(Flags& flags) {
  const auto own = std::make_shared<ControllerFlags>();
  rollout::ControllerOptions& options = own->options;
  flags.toggle("--install-crds", options.installs_crds,
               "Create the Rollout and Analysis CRDs, unless someone else's is there");
  flags.toggle("--print-crd", own->prints_crd, "Only print the Rollout CRD");
  flags.toggle("--print-analysis-crd", own->prints_analysis_crd, "Only print the Analysis CRD");
  flags.text("-n,--namespace", "NAME", options.registration.namespace_name, "Of its Lease, Secret and Service");
  flags.text("--lease-duration", "TIME", own->lease_duration, "After a crash, another leads this much later (15s)");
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
  flags.heading("Webhook, health and metrics");
  flags.text("--webhook-url", "URL", own->webhook_url, "Outside the cluster: where the API server finds it");
  flags.text("--service", "NAME", options.registration.service, "In the cluster: its Service, on port 443 (inforce)");
  flags.text("--listen", "HOST:PORT", options.listen, "For HTTPS (:9443, or the URL's port)");
  flags.text("--metrics-listen", "HOST:PORT", options.metrics_listen, "Also serve health and metrics over plain HTTP");
  flags.text("--certificate-lifetime", "TIME", own->certificate_lifetime, "Of the authority that it makes (8760h)");
  own->cluster.declare(flags);
  return [own] { return run(*own); };
}

}  // namespace inforce::cli
