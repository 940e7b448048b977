"""Real Kubernetes control planes and nodes on one machine, for the tests, the demo and the benchmarks."""
