# yaml-language-server: $schema=../docs/gc-policy.schema.json
# The least that a policy needs. inforce-gc.yaml shows more.
version: 1
configId: ci-retention
retention:
  - name: ci
    namespace: devops-infra
    resource: pipelineruns.tekton.dev
    minAgeHours: 12
    groupBy: [tekton.dev/pipeline]
