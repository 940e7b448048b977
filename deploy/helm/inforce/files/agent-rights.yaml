# Written by ./run generate, from `inforce rbac agent`.
cluster:
  - {"apiGroups": [""], "resources": ["events"], "verbs": ["create"]}
  - {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"]}
  - {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list", "watch"]}
