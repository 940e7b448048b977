apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata:
  name: {{ .Release.Name }}
  annotations:
    inforce.dev/on-failure: abort
    inforce.dev/rollback-window: "1"
spec:
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ .Release.Name }}
  strategy:
    canary:
      steps:
        - replicas: 1
          pause: {duration: 2} # seconds; give a real canary minutes
        - replicas: 100%
