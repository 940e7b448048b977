apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: payments}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web, team: checkout}
    spec:
      containers:
        - {name: app, image: "nginx:1.27"}
