{{- if .Values.retention.enabled }}
{{- $part := dict "root" . "part" "retention" "values" .Values.retention }}
{{- $text := required "retention needs a policy: --set-file retention.policy=inforce-gc.yaml" .Values.retention.policy }}
{{- $policy := fromYaml $text }}
{{- if not $policy.retention }}{{ fail (printf "retention.policy has no retention rule %s" ($policy.Error | default "")) }}{{ end }}
{{- $known := .Files.Get "files/retention-kinds.yaml" | fromYaml }}
{{- $rules := dict "*" (list (dict "apiGroups" (list "") "resources" (list "namespaces") "resourceNames" (list "kube-system") "verbs" (list "get"))) }}
{{- range $rule := $policy.retention }}
  {{- if ne 1 (list $rule.namespace $rule.namespaces $rule.namespaceSelector | compact | len) }}
    {{- fail (printf "retention.policy: rule %v needs exactly one of namespace, namespaces and namespaceSelector" $rule.name) }}
  {{- end }}
  {{- $resource := $rule.resource | default "" | toString | lower }}
  {{- if or (not (regexMatch `^[a-z0-9-]+(s|\..+)$` $resource)) (regexMatch `^[^.]+\.v[0-9]+((alpha|beta)[0-9]+)?(\.|$)` $resource) }}
    {{- fail (printf "retention.policy: rule %v needs its resource as a plural with no version, such as jobs.batch" $rule.name) }}
  {{- end }}
  {{- range $name := $known.related }}{{ if hasPrefix (print $resource ".") $name }}{{ $resource = $name }}{{ end }}{{ end }}
  {{- $verbs := dict }}
  {{- range $known.related }}{{ $_ := set $verbs . (list "list") }}{{ end }}
  {{- if has $resource $known.ownSecrets }}{{ $_ := set $verbs "secrets" (list "list") }}{{ end }}
  {{- $_ := set $verbs $resource (list "delete" "list") }}
  {{- range $rule.namespaces | default (list ($rule.namespace | default "*")) }}
    {{- $home := toString . }}
    {{- $lookup := dict "apiGroups" (list "") "resources" (list "namespaces") "verbs" (list "list") }}
    {{- if ne $home "*" }}{{ $lookup = merge (dict "verbs" (list "get") "resourceNames" (list $home)) $lookup }}{{ end }}
    {{- $_ := set $rules "*" (append (get $rules "*") $lookup | uniq) }}
    {{- range $name, $allowed := $verbs }}
      {{- $entry := include "inforce.rule" (dict "resource" $name "verbs" $allowed) | fromJson }}
      {{- $_ := set $rules $home (append (get $rules $home | default list) $entry | uniq) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- $records := dict "root" . "part" "retention-records" }}
{{- $keeping := dict "apiGroups" (list "") "resources" (list "configmaps") "resourceNames" (list (include "inforce.name" $records)) "verbs" (list "get" "patch") }}
{{- $_ := set $rules .Release.Namespace (append (get $rules .Release.Namespace | default list) $keeping) }}
{{- include "inforce.rights" (merge (dict "rules" $rules) $part) }}
---
{{- /* Each run adds its record. The chart gives it no data, so an upgrade leaves those as they are. */}}
apiVersion: v1
kind: ConfigMap
{{ include "inforce.metadata" $records }}
---
apiVersion: v1
kind: ConfigMap
{{ include "inforce.metadata" $part }}
{{- if contains "\x00" $text }}{{/* UTF-16 */}}
binaryData:
  policy.yaml: {{ b64enc $text | quote }}
{{- else }}
data:
  policy.yaml: {{ toJson $text }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
{{ include "inforce.metadata" $part }}
spec:
  schedule: {{ .Values.retention.schedule | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 21600
      template:
        metadata:
          labels: {{- include "inforce.labels" $part | nindent 12 }}
        spec:
          restartPolicy: Never
          {{- include "inforce.pod" $part | nindent 10 }}
              args: [gc, run, --confirm, --retention-only, --from-timer, --policy=/etc/inforce/policy.yaml, --root=/state,
                "--record-configmap={{ include "inforce.name" $records }}"]
              volumeMounts: [{name: policy, mountPath: /etc/inforce}, {name: state, mountPath: /state}]
          volumes:
            - {name: policy, configMap: {name: {{ include "inforce.name" $part | quote }}}}
            - {name: state, emptyDir: {}}
{{- end }}
