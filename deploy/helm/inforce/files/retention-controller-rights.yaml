# Written by ./run generate, from `inforce rbac controller --controllers retention --resource pods`.
cluster:
  - {"apiGroups": ["inforce.dev"], "resources": ["clusterretentionpolicies"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["inforce.dev"], "resources": ["clusterretentionpolicies/status"], "verbs": ["patch"]}
  - {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}
  - {"apiGroups": ["apiextensions.k8s.io"], "resources": ["customresourcedefinitions"], "verbs": ["create"]}
  - {"apiGroups": ["apiextensions.k8s.io"], "resources": ["customresourcedefinitions"], "resourceNames": ["clusterretentionpolicies.inforce.dev"], "verbs": ["get", "update"]}
  - {"apiGroups": ["apiextensions.k8s.io"], "resources": ["customresourcedefinitions"], "resourceNames": ["retentionpolicies.inforce.dev"], "verbs": ["get", "update"]}
  - {"apiGroups": ["tekton.dev"], "resources": ["customruns"], "verbs": ["list"]}
  - {"apiGroups": [""], "resources": ["events"], "verbs": ["create"]}
  - {"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["list"]}
  - {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list"]}
  - {"apiGroups": [""], "resources": ["persistentvolumeclaims"], "verbs": ["list"]}
  - {"apiGroups": ["tekton.dev"], "resources": ["pipelineruns"], "verbs": ["list"]}
  - {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}
  - {"apiGroups": ["inforce.dev"], "resources": ["retentionpolicies"], "verbs": ["list", "watch"]}
  - {"apiGroups": ["inforce.dev"], "resources": ["retentionpolicies/status"], "verbs": ["patch"]}
  - {"apiGroups": ["tekton.dev"], "resources": ["taskruns"], "verbs": ["list"]}
  - {"apiGroups": ["argoproj.io"], "resources": ["workflows"], "verbs": ["list"]}
namespace:
  - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["create"]}
  - {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": ["inforce-retention"], "verbs": ["get", "patch", "update"]}
