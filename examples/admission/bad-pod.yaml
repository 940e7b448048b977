# The witness: a pod that the policy must deny.
apiVersion: v1
kind: Pod
metadata:
  name: bad
  namespace: shop
spec:
  containers:
    - {name: app, image: "nginx:latest"}
