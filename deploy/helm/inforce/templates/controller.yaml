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
            {{- with .Values.controller.analysis }}
            - {{ printf "--analysis=%s" . | quote }}
            {{- end }}
            {{- range $class, $target := .Values.controller.proxies }}
            - {{ printf "--proxies=%s=%s" $class $target | quote }}
            {{- end }}
            {{- $mounts := list }}
            {{- $volumes := list }}
            {{- range $name, $server := .Values.controller.prometheus }}
            - {{ printf "--prometheus=%s=%s" $name $server.url | quote }}
            - {{ printf "--prometheus-namespaces=%s=%s" $name $server.namespaces | quote }}
            {{- $folder := printf "/etc/inforce/prometheus/%s" $name }}
            {{- with $server.tokenKey }}
            - {{ printf "--prometheus-token-file=%s=%s/%s" $name $folder . | quote }}
            {{- end }}
            {{- with $server.caKey }}
            - {{ printf "--prometheus-ca-file=%s=%s/%s" $name $folder . | quote }}
            {{- end }}
            {{- with $server.secret }}
            {{- $mounts = append $mounts (dict "name" (printf "prometheus-%s" $name) "mountPath" $folder "readOnly" true) }}
            {{- $volumes = append $volumes (dict "name" (printf "prometheus-%s" $name) "secret" (dict "secretName" .)) }}
            {{- end }}
            {{- end }}
          ports: [{name: webhook, containerPort: {{ $port }}}, {name: metrics, containerPort: 9464}]
          {{- include "inforce.probes" . | nindent 10 }}
          {{- if $mounts }}
          volumeMounts: {{ toJson $mounts }}
      volumes: {{ toJson $volumes }}
          {{- end }}
{{- end }}
