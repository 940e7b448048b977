#include "areas/limits/rights.h"

namespace inforce::limits {
namespace {

void add_kubelets(const RightsQuery& query, Rights& rights) {
  if (!query.is_on_the_node) rights.push_back({{"get"}, "nodes/proxy"});
}

}  // namespace

Status check_rights(const RightsQuery& query, Rights& rights) {
  rights.push_back({{"get", "list"}, "pods", query.namespace_name});
  rights.push_back({{"get"}, "namespaces", query.namespace_name});
  rights.push_back({{"get"}, "nodes"});
  add_kubelets(query, rights);
  return {};
}

Status repair_rights(const RightsQuery& query, Rights& rights) {
  rights.push_back({{"create"}, "events", query.namespace_name});
  return check_rights(query, rights);
}

Status resize_rights(const RightsQuery& query, Rights& rights) {
  rights.push_back({{"get"}, "pods", query.namespace_name});
  rights.push_back({{"patch"}, query.resizes_by_patch ? "pods" : "pods/resize", query.namespace_name});
  add_kubelets(query, rights);
  return {};
}

Status agent_rights(const RightsQuery& /*query*/, Rights& rights) {
  rights.push_back({{"get", "list", "watch"}, "pods"});
  rights.push_back({{"get"}, "nodes"});
  rights.push_back({{"create"}, "events"});
  return {};
}

}  // namespace inforce::limits
