# The default, for namespaces with the label ci=true, and the bounds for every team's own policy.
apiVersion: inforce.dev/v1alpha1
kind: ClusterRetentionPolicy
metadata: {name: ci}
spec:
  interval: 1h
  dryRun: true # take this out once status.plan shows what you expect
  retention:
    - {name: ci, namespaceSelector: ci=true, resource: pipelineruns.tekton.dev, minAgeHours: 48}
  tenants: {resources: [pipelineruns.tekton.dev], minAgeHours: 6, maxAgeHours: 2160}
---
# In team-a, this replaces the default for PipelineRuns.
apiVersion: inforce.dev/v1alpha1
kind: RetentionPolicy
metadata: {name: ci, namespace: team-a}
spec:
  retention:
    - {name: ci, resource: pipelineruns.tekton.dev, minAgeHours: 12}
