{{/* Runs once the controller is gone: with the release, or by an upgrade that turns it off. */}}
{{- $hook := "" }}
{{- if include "inforce.runsRollouts" . }}
{{- $hook = "post-delete" }}
{{- else if .Values.controller.cleanUp }}
{{- $hook = "post-upgrade,post-delete" }}
{{- else if .Release.IsUpgrade }}
{{- $name := include "inforce.name" (dict "root" . "part" "controller") }}
{{- $webhook := lookup "admissionregistration.k8s.io/v1" "MutatingWebhookConfiguration" "" "inforce" }}
{{- range $webhook.webhooks }}
{{- $service := .clientConfig.service | default dict }}
{{- if and (eq ($service.name | default "") $name) (eq ($service.namespace | default "") $.Release.Namespace) }}
{{- $hook = "post-upgrade,post-delete" }}
{{- end }}
{{- end }}
{{- end }}
{{- if $hook }}
{{- $annotations := dict "helm.sh/hook" $hook "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $part := dict "root" . "part" "uninstall" "values" .Values.controller }}
{{- include "inforce.fixedRights" (merge (dict "annotations" (merge (dict "helm.sh/hook-weight" "-1") $annotations)) $part) }}
---
apiVersion: batch/v1
kind: Job
{{ include "inforce.metadata" (merge (dict "annotations" $annotations) $part) }}
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 900
  template:
    spec:
      restartPolicy: Never
      {{- include "inforce.pod" $part | nindent 6 }}
          args: [rollout, uninstall, --confirm, "--namespace={{ .Release.Namespace }}"]
{{- end }}
