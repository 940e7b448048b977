# Written by ./run generate, from `inforce rbac controller`.
cluster:
  - {"apiGroups": ["apps"], "resources": ["controllerrevisions"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["apiextensions.k8s.io"], "resources": ["customresourcedefinitions"], "verbs": ["create"]}
  - {"apiGroups": ["apiextensions.k8s.io"], "resources": ["customresourcedefinitions"], "resourceNames": ["rollouts.rollouts.kruise.io"], "verbs": ["get", "update"]}
  - {"apiGroups": ["apps"], "resources": ["daemonsets"], "verbs": ["list", "patch", "watch"]}
  - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "patch", "watch"]}
  - {"apiGroups": ["apps"], "resources": ["deployments/finalizers"], "verbs": ["update"]}
  - {"apiGroups": [""], "resources": ["events"], "verbs": ["create"]}
  - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["list"]}
  - {"apiGroups": ["admissionregistration.k8s.io"], "resources": ["mutatingwebhookconfigurations"], "verbs": ["create"]}
  - {"apiGroups": ["admissionregistration.k8s.io"], "resources": ["mutatingwebhookconfigurations"], "resourceNames": ["inforce"], "verbs": ["get", "list", "update", "watch"]}
  - {"apiGroups": ["admissionregistration.k8s.io"], "resources": ["mutatingwebhookconfigurations"], "resourceNames": ["kruise-rollout-mutating-webhook-configuration"], "verbs": ["get"]}
  - {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["list", "watch"]}
  - {"apiGroups": [""], "resources": ["pods"], "verbs": ["delete", "list", "patch", "watch"]}
  - {"apiGroups": ["apps"], "resources": ["replicasets"], "verbs": ["create", "delete", "list", "patch", "watch"]}
  - {"apiGroups": ["apps"], "resources": ["replicasets/scale"], "verbs": ["update"]}
  - {"apiGroups": ["rollouts.kruise.io"], "resources": ["rollouts"], "verbs": ["list", "patch", "watch"]}
  - {"apiGroups": ["rollouts.kruise.io"], "resources": ["rollouts/status"], "verbs": ["patch"]}
  - {"apiGroups": ["apps"], "resources": ["statefulsets"], "verbs": ["list", "patch", "watch"]}
  - {"apiGroups": ["apps"], "resources": ["statefulsets/status"], "verbs": ["patch"]}
  - {"apiGroups": ["admissionregistration.k8s.io"], "resources": ["validatingwebhookconfigurations"], "resourceNames": ["kruise-rollout-validating-webhook-configuration"], "verbs": ["get"]}
namespace:
  - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create"]}
  - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": ["inforce-controller"], "verbs": ["get", "patch", "update"]}
  - {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]}
  - {"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["inforce-webhook"], "verbs": ["get", "update"]}
