{{- if .Values.monitoring.enabled }}
{{- $metadata := dict "name" (include "inforce.name" (dict "root" . "part" "monitoring")) "namespace" .Release.Namespace "labels" .Values.monitoring.labels }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {{ toJson $metadata }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: inforce, app.kubernetes.io/instance: {{ .Release.Name | quote }}}
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: metrics
      relabelings: [{sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $metadata }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ dict "name" (include "inforce.name" (dict "root" $ "part" "dashboard")) "namespace" $.Release.Namespace "labels" (.labels | default (dict "grafana_dashboard" "1")) | toJson }}
data:
  inforce.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
