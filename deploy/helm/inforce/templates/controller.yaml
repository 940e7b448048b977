{{- if .Values.controller.enabled }}
{{- $part := dict "root" . "part" "controller" "values" .Values.controller }}
{{- $labels := include "inforce.labels" $part | fromYaml | toJson }}
{{- $port := .Values.controller.webhookPort | default 9443 | int }}
{{- $controllers := .Values.controller.controllers | default (list "rollout") }}
{{- $runsRollouts := include "inforce.runsRollouts" . }}
{{- $file := .Files.Get (ternary "files/controller-rights.yaml" "files/retention-controller-rights.yaml" (not (empty $runsRollouts))) | fromYaml }}
{{- $everywhere := $file.cluster }}
{{- if has "retention" $controllers }}
  {{- $everywhere = concat $everywhere (.Files.Get "files/retention-controller-rights.yaml" | fromYaml).cluster }}
  {{- if not .Values.controller.retentionResources }}
    {{- fail "controller.retentionResources is empty: list what retention may delete, such as pipelineruns.tekton.dev" }}
  {{- end }}
  {{- range .Values.controller.retentionResources }}
    {{- $everywhere = append $everywhere (include "inforce.rule" (dict "resource" . "verbs" (list "delete" "list")) | fromJson) }}
    {{- if has . ($.Files.Get "files/retention-kinds.yaml" | fromYaml).ownSecrets }}
      {{- $everywhere = append $everywhere (include "inforce.rule" (dict "resource" "secrets" "verbs" (list "list")) | fromJson) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- include "inforce.rights" (merge (dict "rules" (dict "*" (uniq $everywhere) .Release.Namespace $file.namespace)) $part) }}
{{- if has "retention" $controllers }}
---
{{- /* Whoever may edit a namespace may declare its retention. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "inforce.name" (dict "root" . "part" "retention-policies") | quote }}
  labels: {rbac.authorization.k8s.io/aggregate-to-edit: "true"}
rules:
  - {apiGroups: [inforce.dev], resources: [retentionpolicies], verbs: [create, delete, get, list, patch, update, watch]}
{{- end }}
{{- if $runsRollouts }}
---
apiVersion: v1
kind: Service
{{ include "inforce.metadata" $part }}
spec:
  selector: {{ $labels }}
  ports: [{name: webhook, port: 443, targetPort: webhook}]
{{- end }}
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
            - --metrics-listen=:9464
            {{- if has "retention" $controllers }}
            - --controllers={{ join "," $controllers }}
            {{- end }}
            - --service={{ include "inforce.name" $part }}
            - --listen=:{{ $port }}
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
