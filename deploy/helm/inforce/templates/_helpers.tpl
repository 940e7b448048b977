{{/* Each of these takes a dict with `root`, the chart's context, and `part`, such as "agent". */}}

{{- define "inforce.name" -}}
{{ printf "%s-%s" (.root.Release.Name | trunc 40 | trimSuffix "-") .part }}
{{- end }}

{{- define "inforce.labels" -}}
app.kubernetes.io/name: inforce
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .part }}
{{- end }}

{{/* Takes `namespace` too, if it is not the release's; "*" stands for none. */}}
{{- define "inforce.metadata" -}}
metadata:
  name: {{ include "inforce.name" . | quote }}
  {{- if ne (.namespace | default "") "*" }}
  namespace: {{ .namespace | default .root.Release.Namespace | quote }}
  {{- end }}
  labels: {{- include "inforce.labels" . | nindent 4 }}
  {{- with .annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- end }}

{{/* A service account and its roles. `rules` holds a list for each namespace, and under "*" for the cluster. */}}
{{- define "inforce.rights" -}}
{{- $name := include "inforce.name" . }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "inforce.metadata" . }}
{{- range $namespace, $rules := .rules }}
{{- $kind := ternary "ClusterRole" "Role" (eq $namespace "*") }}
{{- $metadata := include "inforce.metadata" (merge (dict "namespace" $namespace) (pick $ "root" "part" "annotations")) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules: {{- toYaml $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name | quote }}}
subjects: [{kind: ServiceAccount, name: {{ $name | quote }}, namespace: {{ $.root.Release.Namespace | quote }}}]
{{- end }}
{{- end }}

{{/* The roles in files/PART-rights.yaml. */}}
{{- define "inforce.fixedRights" -}}
{{- $file := .root.Files.Get (printf "files/%s-rights.yaml" .part) | fromYaml }}
{{- $rules := dict "*" $file.cluster }}
{{- with $file.namespace }}{{ $_ := set $rules $.root.Release.Namespace . }}{{ end }}
{{- include "inforce.rights" (merge (dict "rules" $rules) .) }}
{{- end }}

{{- define "inforce.bytes" -}}
{{- $units := dict "k" 1e3 "M" 1e6 "G" 1e9 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 }}
{{- $unit := regexFind "[A-Za-z]*$" (toString .) }}
{{- mulf (trimSuffix $unit (toString .)) (get $units $unit | default 1) }}
{{- end }}

{{/* A memory request above the default limit raises that limit, since the API server would refuse the pod. */}}
{{- define "inforce.resources" -}}
{{- $resources := deepCopy (. | default dict) }}
{{- $request := ($resources.requests | default dict).memory }}
{{- $limit := ($resources.limits | default dict).memory }}
{{- if and $request $limit (gt (include "inforce.bytes" $request | float64) (include "inforce.bytes" $limit | float64)) }}
{{- $_ := set $resources.limits "memory" $request }}
{{- end }}
{{- toJson $resources }}
{{- end }}

{{/* The start of a pod's spec, up to its one container's own fields. Takes `values`, the part's, and `asRoot`. */}}
{{- define "inforce.pod" -}}
serviceAccountName: {{ include "inforce.name" . | quote }}
nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") (.values.nodeSelector | default dict) | toJson }}
tolerations: {{ toJson .values.tolerations }}
{{- with .values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
imagePullSecrets: {{ toJson .root.Values.image.pullSecrets }}
enableServiceLinks: false
containers:
  - name: {{ .part }}
    {{- with .root.Values.image }}
    image: {{ printf "%s:%s" .repository (.tag | default $.root.Chart.AppVersion) | quote }}
    imagePullPolicy: {{ .pullPolicy | quote }}
    {{- end }}
    resources: {{ include "inforce.resources" .values.resources }}
    terminationMessagePolicy: FallbackToLogsOnError
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
      {{- if .asRoot }}
      runAsUser: 0
      seLinuxOptions: {type: spc_t}
      {{- else }}
      runAsNonRoot: true
      {{- end }}
{{- end }}

{{- define "inforce.probes" -}}
livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5, failureThreshold: 6}
readinessProbe: {httpGet: {path: /readyz, port: metrics}, timeoutSeconds: 5, periodSeconds: 5}
{{- end }}

{{/* Takes the chart's context. Not empty if a controller runs releases. */}}
{{- define "inforce.runsRollouts" -}}
{{- if and .Values.controller.enabled (has "rollout" (.Values.controller.controllers | default (list "rollout"))) }}true{{ end }}
{{- end }}

{{/* A role's rule, as JSON. Takes `resource`, such as jobs.batch, and `verbs`. */}}
{{- define "inforce.rule" -}}
{{- $parts := splitList "." .resource }}
{{- dict "apiGroups" (list (rest $parts | join ".")) "resources" (list (first $parts)) "verbs" .verbs | toJson }}
{{- end }}

{{/* Takes the chart's context. After --reuse-values the key may be absent, and then its default holds. */}}
{{- define "inforce.servesEvidence" -}}
{{- if and .Values.agent.enabled (ne (toString (.Values.agent.evidence | default dict).enabled) "false") }}true{{ end }}
{{- end }}
