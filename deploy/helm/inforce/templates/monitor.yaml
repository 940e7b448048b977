{{- $monitor := .Values.monitor | default dict }}
{{- if $monitor.enabled }}
{{- /* After --reuse-values, the defaults in values.yaml are absent. */}}
{{- $usual := fromYaml "{tolerations: [], resources: {requests: {cpu: 20m, memory: 64Mi}, limits: {memory: 512Mi}}}" }}
{{- $part := dict "root" . "part" "monitor" "values" (merge (deepCopy $monitor) $usual) }}
{{- $name := include "inforce.name" $part }}
{{- $labels := include "inforce.labels" $part | fromYaml | toJson }}
{{- $evidence := $monitor.evidence | default "agent" }}
{{- if and (eq $evidence "agent") (not (include "inforce.servesEvidence" .)) }}
{{- fail "monitor.evidence is agent, which needs agent.enabled and agent.evidence.enabled" }}
{{- end }}
{{- $file := .Files.Get "files/monitor-rights.yaml" | fromYaml }}
{{- $ownRole := dict "apiGroups" (list "rbac.authorization.k8s.io") "resources" (list "clusterroles") "resourceNames" (list $name) "verbs" (list "get") }}
{{- $everywhere := append $file.cluster $ownRole }}
{{- $here := ternary $file.namespace list (eq $evidence "agent") }}
{{- range get (dict "direct" (list "nodes/metrics" "nodes/configz") "kubelet" (list "nodes/proxy") "agent" list) $evidence }}
{{- $everywhere = append $everywhere (include "inforce.rule" (dict "resource" . "verbs" (list "get")) | fromJson) }}
{{- end }}
{{- if $monitor.secrets }}
{{- $everywhere = append $everywhere (include "inforce.rule" (dict "resource" "secrets" "verbs" (list "list")) | fromJson) }}
{{- end }}
{{- if $monitor.policy }}
{{- range list "clusterretentionpolicies.inforce.dev" "retentionpolicies.inforce.dev" }}
{{- $everywhere = append $everywhere (include "inforce.rule" (dict "resource" . "verbs" (list "list")) | fromJson) }}
{{- end }}
{{- range list "cronjobs.batch" "jobs.batch" }}
{{- $here = append $here (include "inforce.rule" (dict "resource" . "verbs" (list "list")) | fromJson) }}
{{- end }}
{{- $here = append $here (include "inforce.rule" (dict "resource" "configmaps" "verbs" (list "get")) | fromJson) }}
{{- end }}
{{- $rules := dict "*" $everywhere }}
{{- with $here }}{{ $_ := set $rules $.Release.Namespace . }}{{ end }}
{{- include "inforce.rights" (merge (dict "rules" $rules) $part) }}
---
apiVersion: v1
kind: ConfigMap
{{ include "inforce.metadata" $part }}
data:
  ignore.json: {{ dict "version" 1 "ignore" ($monitor.ignore | default list) | toJson | quote }}
{{- with $monitor.policy }}
binaryData: {{- /* It may be UTF-16. */}}
  policy.yaml: {{ b64enc . | quote }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
{{ include "inforce.metadata" $part }}
spec:
  replicas: 1
  selector: {matchLabels: {{ $labels }}}
  {{- /* Two at once would undo each other's reports. */}}
  strategy: {type: Recreate}
  template:
    metadata:
      labels: {{ $labels }}
    spec:
      {{- include "inforce.pod" $part | nindent 6 }}
          args:
            - monitor
            - --all-namespaces
            - --metrics-listen=:9464
            - --ignore=/etc/inforce/ignore.json
            - {{ printf "--interval=%v" ($monitor.interval | default "5m") | quote }}
            - --owner-role={{ $name }}
            - --evidence={{ $evidence }}
            - --agent-namespace={{ .Release.Namespace }}
            {{- if $monitor.secrets }}
            - --secrets
            {{- end }}
            {{- if $monitor.kubeletInsecureTls }}
            - --kubelet-insecure-tls
            {{- end }}
            {{- if $monitor.policy }}
            - --policy=/etc/inforce/policy.yaml
            - --in-cluster
            {{- end }}
          ports: [{name: metrics, containerPort: 9464}]
          {{- include "inforce.probes" . | nindent 10 }}
          volumeMounts: [{name: config, mountPath: /etc/inforce}]
      volumes: [{name: config, configMap: {name: {{ quote $name }}}}]
{{- end }}
