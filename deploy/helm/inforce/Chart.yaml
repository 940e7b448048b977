apiVersion: v2
name: inforce
description: The node agent, the canary controller and retention, each optional
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.22.0-0"
