// A kubelet's metrics, which must read the same wherever the network splits them.
#include "node/cgroup/kubelet_metrics.h"
#include "support.h"

using namespace inforce;

namespace {

Result<NodeCgroups> parse(std::string_view first, std::string_view second) {
  KubeletMetricsParser parser;
  TRY(parser.feed(first));
  TRY(parser.feed(second));
  return parser.finish();
}

}  // namespace

void fuzz(const std::string& text) {
  const auto whole = parse(text, "");
  const auto split = parse(text.substr(0, text.size() / 2), text.substr(text.size() / 2));
  require(whole.has_value() == split.has_value());
  if (whole) require(whole->cgroups.size() == split->cgroups.size() && whole->gap == split->gap);
}
