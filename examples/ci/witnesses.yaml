# Optional. Each must be denied by one of the chart's rules.
apiVersion: v1
kind: Pod
metadata: {name: no-team, namespace: payments}
spec:
  containers:
    - {name: app, image: "nginx:1.27"}
