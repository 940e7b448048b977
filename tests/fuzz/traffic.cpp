// A tenant's route with its claims, an Analysis, and Prometheus' answers.
#include "areas/rollout/analysis/sequential.h"
#include "areas/rollout/analysis/series.h"
#include "areas/rollout/check/traffic/routes.h"
#include "areas/rollout/traffic/routers/router.h"
#include "areas/rollout/webhook/routing_guard.h"
#include "kube/api/object.h"
#include "support.h"

using namespace inforce;
using namespace inforce::rollout;

void fuzz(const std::string& text) {
  std::ignore = read_series(text, Time(std::chrono::seconds(100)), std::chrono::seconds(10), 3);
  const auto parsed = parse_object(text);
  if (!parsed) return;
  const Stored object = std::make_shared<const Value>(*parsed);
  std::ignore = read_analysis(Field("file", *object));
  for (MetricStatus& metric : AnalysisStatus::read(*object).metrics) {
    if (!metric.comparison) continue;
    weigh(*metric.comparison, {{1, 10}, {2, 90}}, {});
    std::ignore = verdict_of(*metric.comparison, 1);
    std::ignore = requests_needed(*metric.comparison, {}, 1);
  }
  const std::vector<Claim> claims = claims_on(*object);
  for (const char* kind : {"Service", "HTTPRoute"}) std::ignore = patch_for_claims(kind, *object, *object, claims);
  RouteQuery query{"shop", "web", {.workload = "web", .service = "web"}, {{20}}, {}, true};
  if (!claims.empty()) query.claimed = {object};
  for (const Router* router : {&http_route_router(), &ingress_router()}) {
    const Route route = router->read(query, [&](const auto&...) { return Result<Stored>(object); });
    if (route.claim && !route.is_void) std::ignore = router->write(route, route.claim);
  }
  const DeclaredTraffic declared{.stable_service = "web", .canary_service = "web-canary", .is_split = true};
  const std::vector<Value> all{*object};
  std::ignore = fault_of_http_route(*object, declared, all, {});
  std::ignore = fault_of_ingress(*object, declared, all, {});
  std::ignore = traffic_declared_by(*object, true);
  std::ignore = traffic_declared_by(*object, false);
  std::ignore = traffic_declared_by_argo(*object);
}
