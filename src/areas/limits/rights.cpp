#include "areas/limits/rights.h"

#include "areas/limits/evidence/readers/node_reader.h"

namespace inforce::limits {
namespace {

Status add_evidence(const RightsQuery& query, Rights& rights) {
  const Route route = TRY(parse_route(query.evidence));
  if (query.is_on_the_node) return {};
  if (route == Route::kAgent) {
    TRY(in_context("--agent-namespace", path_segment(query.agent_namespace)));
    rights.push_back({{"list"}, "pods", query.agent_namespace});
    rights.push_back({{"get"}, "pods/proxy", query.agent_namespace});
  } else if (route == Route::kDirect) {
    for (const char* resource : {"nodes", "nodes/metrics", "nodes/configz"}) rights.push_back({{"get"}, resource});
  } else {
    rights.push_back({{"get"}, "nodes/proxy"});
  }
  return {};
}

}  // namespace

Status check_rights(const RightsQuery& query, Rights& rights) {
  rights.push_back({{"get", "list"}, "pods", query.namespace_name});
  rights.push_back({{"get"}, "namespaces", query.namespace_name});
  rights.push_back({{"get"}, "nodes"});
  return add_evidence(query, rights);
}

Status repair_rights(const RightsQuery& query, Rights& rights) {
  rights.push_back({{"create"}, "events", query.namespace_name});
  return check_rights(query, rights);
}

Status resize_rights(const RightsQuery& query, Rights& rights) {
  rights.push_back({{"get"}, "pods", query.namespace_name});
  rights.push_back({{"patch"}, query.resizes_by_patch ? "pods" : "pods/resize", query.namespace_name});
  return add_evidence(query, rights);
}

Status agent_rights(const RightsQuery& /*query*/, Rights& rights) {
  rights.push_back({{"get", "list", "watch"}, "pods"});
  rights.push_back({{"get"}, "nodes"});
  rights.push_back({{"create"}, "events"});
  return {};
}

}  // namespace inforce::limits
