// `inforce agent`: wires the watch of a node's pods, the passes over them and the metrics together.
#pragma once

#include "areas/limits/agent/node_reconciler.h"

namespace inforce {

struct AgentOptions {
  limits::ReconcilerOptions reconciler;
  Duration interval{};
  std::string metrics_listen;   // empty: none are served
  std::string evidence_listen;  // likewise
};

// Runs until the loop is interrupted. Fails only if it can't start.
Status run_agent(Client& client, const AgentOptions& options);

}  // namespace inforce
