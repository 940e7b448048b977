"""./run bench: measures, and says of each target whether it was met."""

import argparse
import resource
import sys
import threading

from bench import admission, agent, all_nodes, check, gc, in_cluster, limits, rollout, tenant, traffic
from lab.workspace import run_to_the_end

BENCHMARKS = {
    "limits-node": limits.one_node,
    "limits-cluster": limits.whole_cluster,
    "limits-largest": all_nodes.limits,
    "limits-agent": agent.dense_node,
    "limits-evidence": in_cluster.evidence,
    "admission-race": admission.incident,
    "admission-barrier": admission.barrier,
    "admission-release": admission.release,
    "admission-audit": admission.audit,
    "rollout-latency": rollout.latency,
    "rollout-fleet": rollout.many,
    "rollout-tenant": tenant.hostile_namespace,
    "rollout-traffic": traffic.aborts,
    "gc-plan": gc.planning,
    "gc-delete": gc.deleting,
    "gc-resources": in_cluster.many_policies,
    "check-monitor": in_cluster.monitor,
    "check-largest": check.largest_cluster,
    "check-fleet": check.many_clusters,
    "check-hostile": check.hostile_input,
}
MOST_BYTES_A_PROCESS = 16 << 30  # the largest cluster's API server needs 11 GiB


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("only", nargs="?", choices=BENCHMARKS)
    only = parser.parse_args().only
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES_A_PROCESS, MOST_BYTES_A_PROCESS))
    threading.stack_size(512 << 10)  # stacks count against that cap, and each hung kubelet holds three
    met = [result for name, benchmark in BENCHMARKS.items() if only in (None, name) for result in benchmark()]
    print(f"\n{sum(met)} of {len(met)} targets met")
    sys.exit(0 if all(met) else 1)


run_to_the_end(main)
