apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata:
  name: web
spec:
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: web
  strategy:
    canary:
      enableExtraWorkloadForCanary: false
      steps:
        - replicas: 1%
        - replicas: 50%
        - replicas: 100%
