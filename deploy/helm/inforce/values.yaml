image:
  repository: inforce # build it from the Dockerfile, and push it to your registry
  tag: "" # the chart's appVersion; quote one that looks like a number
  pullPolicy: IfNotPresent
  pullSecrets: [] # such as [{name: registry}]

# Checks each node's limits against its kernel.
agent:
  enabled: true
  repair: false # runs it as root, with the node's cgroup tree and systemd's socket
  grace: 30s
  interval: 2m
  ignore: [] # the entries of an ignore file
  kubeletConfig: "" # on the node, such as /var/lib/kubelet/config.yaml; the agent must be able to read it
  kubeletConfigDir: "" # the folder of that file's drop-ins, such as /etc/kubernetes/kubelet/config.json.d
  evidence:
    enabled: true # serves its node's cgroup values on port 9465, for `--evidence agent`
  networkPolicy:
    enabled: false # then only these peers reach the agents
    evidenceFrom: [] # the API servers, such as [{ipBlock: {cidr: 10.0.0.0/28}}]
    metricsFrom: [] # your Prometheus; empty for anyone
  nodeSelector: {}
  tolerations: [{operator: Exists}]
  priorityClassName: ""
  resources:
    requests: {cpu: 5m, memory: 24Mi}
    limits: {memory: 96Mi}

# Checks every area again and again, for metrics, Events and PolicyReports.
monitor:
  enabled: false
  interval: 5m
  evidence: agent # or direct, or kubelet, which takes `get nodes/proxy`
  kubeletInsecureTls: false # for direct, where the cluster's authority has not signed the kubelets' certificates
  secrets: false # look at Secrets' metadata too, which takes `list secrets`
  ignore: [] # the entries of an ignore file
  policy: "" # a retention policy, or resources, to compare the cluster with: --set-file monitor.policy=FILE
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 512Mi}

# Carries out Rollouts, retention resources, or both.
controller:
  enabled: false
  controllers: [rollout] # and, or only, retention
  retentionResources: [] # all that retention may delete, such as [pipelineruns.tekton.dev, jobs.batch]
  cleanUp: false # set it when you turn the controller off under Argo CD, which can't see that one ran
  replicas: 2
  webhookPort: 9443 # of its pods; a private GKE cluster's control plane reaches 10250 without a firewall rule
  onFailure: hold # or abort; for a Rollout without the annotation inforce.dev/on-failure
  rollbackWindow: 0 # for a Rollout without the annotation inforce.dev/rollback-window
  analysis: "" # for a Rollout without the annotation inforce.dev/analysis
  proxies: {} # by GatewayClass or IngressClass, such as {traefik: service/traefik/traefik:web}
  prometheus: {} # by the name that an Analysis gives; "default" is the one it needn't name
  #   default:
  #     url: https://prometheus.monitoring:9090
  #     namespaces: team=shop # a selector of those that may query it; "" for all
  #     secret: prometheus-reader # optional, in the controller's namespace
  #     tokenKey: token # of the bearer token in that Secret
  #     caKey: ca.crt # of the certificate authority in it
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 256Mi}

# A CronJob that deletes finished runs by a policy file.
retention:
  enabled: false
  schedule: "@hourly" # in cron's form; the policy's own schedule is for systemd
  policy: "" # its text: --set-file retention.policy=inforce-gc.yaml
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 512Mi}

# A PodMonitor and a PrometheusRule, which need the Prometheus Operator.
monitoring:
  enabled: false
  labels: {} # by which your Prometheus selects them
  dashboard:
    enabled: false # a ConfigMap with a Grafana dashboard; it needs no operator
    labels: {grafana_dashboard: "1"} # by which Grafana's sidecar finds it
