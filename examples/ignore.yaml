# inforce check -A --ignore examples/ignore.yaml
version: 1
ignore:
  # Every part of an entry must match.
  - check: limits/cpu-*
    label: koordinator.sh/qosClass=BE
    reason: koordlet sets these pods' CPU on purpose

  - namespace: shop
    node: node-v1
    reason: this node is drained in January
    expires: 2030-01-31
