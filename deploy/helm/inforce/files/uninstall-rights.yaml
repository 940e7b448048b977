# As `inforce rbac rollout uninstall` prints them.
cluster:
  - {apiGroups: [rollouts.kruise.io], resources: [rollouts], verbs: [list, patch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, patch]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [list, patch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [delete, get],
     resourceNames: [inforce]}
namespace:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [delete, get], resourceNames: [inforce-controller]}
  - {apiGroups: [""], resources: [secrets], verbs: [delete], resourceNames: [inforce-webhook]}
