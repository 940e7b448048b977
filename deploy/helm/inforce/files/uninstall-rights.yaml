# Written by ./run generate, from `inforce rbac rollout uninstall`.
cluster:
  - {"apiGroups": ["apps"], "resources": ["controllerrevisions"], "verbs": ["list"]}
  - {"apiGroups": ["apiextensions.k8s.io"], "resources": ["customresourcedefinitions"], "resourceNames": ["rollouts.rollouts.kruise.io"], "verbs": ["get", "update"]}
  - {"apiGroups": ["apps"], "resources": ["daemonsets"], "verbs": ["list", "patch"]}
  - {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["list", "patch"]}
  - {"apiGroups": ["gateway.networking.k8s.io"], "resources": ["httproutes"], "verbs": ["list", "patch"]}
  - {"apiGroups": ["networking.k8s.io"], "resources": ["ingresses"], "verbs": ["delete", "list"]}
  - {"apiGroups": ["admissionregistration.k8s.io"], "resources": ["mutatingwebhookconfigurations"], "resourceNames": ["inforce"], "verbs": ["delete", "get"]}
  - {"apiGroups": ["apps"], "resources": ["replicasets"], "verbs": ["list", "patch"]}
  - {"apiGroups": ["rollouts.kruise.io"], "resources": ["rollouts"], "verbs": ["list", "patch"]}
  - {"apiGroups": [""], "resources": ["services"], "verbs": ["delete", "list", "patch"]}
  - {"apiGroups": ["apps"], "resources": ["statefulsets"], "verbs": ["list", "patch"]}
namespace:
  - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": ["inforce-controller"], "verbs": ["delete", "get"]}
  - {"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["inforce-webhook"], "verbs": ["delete"]}
