{{- /*
Makes `helm upgrade` and `helm rollback` follow an inforce release, so that they fail when it does.
Copy this file into your chart's templates/, once for each Rollout, and set these values:

  inforce:
    image: registry.example/inforce:VERSION
    rollout: web          # default: the release's name
    untilApproval: false  # true: succeed as soon as a step waits for approval
    daemonSet: false      # true: the workload is a DaemonSet
    pullSecrets: []
*/ -}}
{{- $values := required "inforce.image is needed for inforce's hook" .Values.inforce }}
{{- $image := required "inforce.image is needed for inforce's hook" $values.image }}
{{- $rollout := $values.rollout | default .Release.Name | toString }}
{{- $name := printf "%s-inforce" ($rollout | trunc 40 | trimSuffix "-" | trimSuffix ".") }}
{{- $isDaemonSet := eq (toString $values.daemonSet) "true" }}
{{- $wait := list "wait" $rollout "--since" (dateInZone "2006-01-02T15:04:05Z" now "UTC") }}
{{- if eq (toString $values.untilApproval) "true" }}{{ $wait = append $wait "--until-approval" }}{{ end }}
{{- $jobs := dict "post-upgrade" $wait "post-rollback" (list "wait" $rollout) }}
{{- /* An abort has put the stable template back already, so going back changes nothing that would end the failure. */}}
{{- if $isDaemonSet }}
{{- $_ := set $jobs "pre-rollback" (list "dismiss" $rollout) }}
{{- $stored := lookup "rollouts.kruise.io/v1beta1" "Rollout" .Release.Namespace $rollout }}
{{- if and (dig "status" "inforce" "putBack" false $stored) (lookup "v1" "ServiceAccount" .Release.Namespace $name) }}
{{- $_ := set $jobs "pre-upgrade" (list "dismiss" $rollout) }}
{{- end }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    inforce.dev/helm-hook: {{ quote $rollout }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
rules:
  - {apiGroups: [rollouts.kruise.io], resources: [rollouts], resourceNames: [{{ quote $rollout }}], verbs: [get]}
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get]}
  - {apiGroups: [apps], resources: [replicasets, controllerrevisions], verbs: [list]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  {{- if $isDaemonSet }}
  - {apiGroups: [rollouts.kruise.io], resources: [rollouts/status], resourceNames: [{{ quote $rollout }}], verbs: [patch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ quote $name }}
  namespace: {{ quote .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects: [{kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote .Release.Namespace }}}]
{{- range $hook, $arguments := $jobs }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ printf "%s-%s" $name $hook | quote }}
  namespace: {{ quote $.Release.Namespace }}
  annotations:
    helm.sh/hook: {{ $hook }}
    helm.sh/hook-weight: "-10"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  {{- if semverCompare ">=1.26-0" $.Capabilities.KubeVersion.Version }}
  # Only a failed release fails the hook at once. An eviction or an unreachable API server is no reason to roll back.
  backoffLimit: 3
  podFailurePolicy:
    rules:
      - {action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}
      - {action: FailJob, onExitCodes: {operator: In, values: [1]}}
  {{- else }}
  backoffLimit: 0
  {{- end }}
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: {sidecar.istio.io/inject: "false"}
      annotations: {linkerd.io/inject: disabled}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ quote $name }}
      imagePullSecrets: {{ $values.pullSecrets | default list | toJson }}
      nodeSelector: {kubernetes.io/os: linux}
      enableServiceLinks: false
      containers:
        - name: inforce
          image: {{ quote $image }}
          args: {{ concat (list "rollout") $arguments (list "--namespace" $.Release.Namespace) | toJson }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests: {cpu: 10m, memory: 24Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
{{- end }}
