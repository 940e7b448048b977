# Has kustomize's namePrefix and nameSuffix reach a Rollout's workloadRef. List it in kustomization.yaml:
#   configurations: [kustomize-configuration.yaml]
nameReference:
  - group: apps
    kind: Deployment
    fieldSpecs:
      - {group: rollouts.kruise.io, kind: Rollout, path: spec/workloadRef/name}
      - {group: rollouts.kruise.io, kind: Rollout, path: spec/objectRef/workloadRef/name}
  - group: apps
    kind: StatefulSet
    fieldSpecs:
      - {group: rollouts.kruise.io, kind: Rollout, path: spec/workloadRef/name}
      - {group: rollouts.kruise.io, kind: Rollout, path: spec/objectRef/workloadRef/name}
  - group: apps
    kind: DaemonSet
    fieldSpecs:
      - {group: rollouts.kruise.io, kind: Rollout, path: spec/workloadRef/name}
      - {group: rollouts.kruise.io, kind: Rollout, path: spec/objectRef/workloadRef/name}
