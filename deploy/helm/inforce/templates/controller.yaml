{{- if .Values.controller.enabled }}
{{- $part := dict "root" . "part" "controller" "values" .Values.controller }}
{{- $labels := include "inforce.labels" $part | fromYaml | toJson }}
{{- $port := .Values.controller.webhookPort | default 9443 | int }}
{{- include "inforce.fixedRights" $part }}
---
apiVersion: v1
kind: Service
{{ include "inforce.metadata" $part }}
spec:
  selector: {{ $labels }}
  ports: [{name: webhook, port: 443, targetPort: webhook}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "inforce.metadata" $part }}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {{ $labels }}}
---
apiVersion: apps/v1
kind: Deployment
{{ include "inforce.metadata" $part }}
spec:
  replicas: {{ .Values.controller.replicas }}
  selector: {matchLabels: {{ $labels }}}
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  template:
    metadata:
      labels: {{ $labels }}
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {{ $labels }}}
      {{- include "inforce.pod" $part | nindent 6 }}
          args:
            - controller
            - --install-crds
            - --namespace={{ .Release.Namespace }}
            - --service={{ include "inforce.name" $part }}
            - --listen=:{{ $port }}
            - --metrics-listen=:9464
            - --on-failure={{ .Values.controller.onFailure | default "hold" }}
            - --rollback-window={{ .Values.controller.rollbackWindow | default 0 | int }}
          ports: [{name: webhook, containerPort: {{ $port }}}, {name: metrics, containerPort: 9464}]
          {{- include "inforce.probes" . | nindent 10 }}
{{- end }}
