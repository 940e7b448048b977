apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 4
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: shop:1
          lifecycle:
            preStop: {sleep: {seconds: 5}} # so that it serves until every proxy knows that it is going
