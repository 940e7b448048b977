# Written by ./run generate, from `inforce rbac rollout uninstall`.
cluster:
  - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list", "patch"]}
  - {"apiGroups": ["admissionregistration.k8s.io"], "resources": ["mutatingwebhookconfigurations"], "resourceNames": ["inforce"], "verbs": ["delete", "get"]}
  - {"apiGroups": ["apps"], "resources": ["replicasets"], "verbs": ["list", "patch"]}
  - {"apiGroups": ["rollouts.kruise.io"], "resources": ["rollouts"], "verbs": ["list", "patch"]}
namespace:
  - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": ["inforce-controller"], "verbs": ["delete", "get"]}
  - {"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["inforce-webhook"], "verbs": ["delete"]}
