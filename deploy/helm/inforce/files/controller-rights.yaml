# As `inforce rbac controller` prints them.
cluster:
  - {apiGroups: [rollouts.kruise.io], resources: [rollouts], verbs: [list, patch, watch]}
  - {apiGroups: [rollouts.kruise.io], resources: [rollouts/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [get, list, patch, watch]}
  - {apiGroups: [apps], resources: [deployments/finalizers], verbs: [update]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [create, delete, list, patch, watch]}
  - {apiGroups: [apps], resources: [replicasets/scale], verbs: [update]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, update],
     resourceNames: [rollouts.rollouts.kruise.io]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [create]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations],
     verbs: [get, list, update, watch], resourceNames: [inforce]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [get],
     resourceNames: [kruise-rollout-mutating-webhook-configuration]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], verbs: [get],
     resourceNames: [kruise-rollout-validating-webhook-configuration]}
namespace:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, patch, update],
     resourceNames: [inforce-controller]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, update], resourceNames: [inforce-webhook]}
