apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata:
  name: web
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  strategy:
    canary:
      steps:
        - {replicas: 1, traffic: 1%}
        - {replicas: 2, traffic: 40%}
        - {replicas: 100%}
      trafficRoutings:
        - service: web
          gateway: {httpRouteName: web}
