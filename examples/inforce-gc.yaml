# yaml-language-server: $schema=../docs/gc-policy.schema.json
version: 1
configId: nc01
schedule: hourly
nodes:
  NC01: {ssh: ops@nc01, sudo: true, kubeconfig: /etc/rancher/k3s/k3s.yaml}
retention:
  - name: ci
    owner: platform-team
    namespace: devops-infra
    resource: pipelineruns.tekton.dev
    minAgeHours: 12
    failedMinAgeHours: 48
    groupBy: [tekton.dev/pipeline]
    keepPerGroup: 1
    batchLimit: 100
memory:
  targetAvailable: 4Gi
  reclaim:
    - {cgroup: system.slice/k3s.service, max: 1Gi}
    - {cgroup: kubepods.slice, max: 512Mi}
