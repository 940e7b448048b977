{{- $agent := .Values.agent }}
{{- if $agent.enabled }}
{{- $part := dict "root" . "part" "agent" "values" $agent "asRoot" $agent.repair }}
{{- $serves := include "inforce.servesEvidence" . }}
{{- $fence := $agent.networkPolicy | default dict }}
{{- include "inforce.fixedRights" $part }}
{{- if $fence.enabled }}
{{- if and $serves (not $fence.evidenceFrom) }}
{{- fail "agent.networkPolicy.evidenceFrom is empty: give the addresses from which the API servers reach pods" }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "inforce.metadata" $part }}
spec:
  podSelector:
    matchLabels: {{- include "inforce.labels" $part | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - {ports: [{port: 9464}], from: {{ $fence.metricsFrom | default list | toJson }}}
    {{- if $serves }}
    - {ports: [{port: 9465}], from: {{ toJson $fence.evidenceFrom }}}
    {{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
{{ include "inforce.metadata" $part }}
data:
  ignore.json: {{ dict "version" 1 "ignore" $agent.ignore | toJson | quote }}
---
apiVersion: apps/v1
kind: DaemonSet
{{ include "inforce.metadata" $part }}
spec:
  selector:
    matchLabels: {{- include "inforce.labels" $part | nindent 6 }}
  updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {{- include "inforce.labels" $part | nindent 8 }}
      annotations: {inforce.dev/ignore-sha256: {{ toJson $agent.ignore | sha256sum | quote }}}
    spec:
      {{- include "inforce.pod" $part | nindent 6 }}
          args:
            - agent
            - --node=$(NODE)
            - --cgroup-root=/host/cgroup
            - --metrics-listen=:9464
            - --ignore=/etc/inforce/ignore.json
            - {{ printf "--grace=%v" $agent.grace | quote }}
            - {{ printf "--interval=%v" $agent.interval | quote }}
            {{- if $serves }}
            - --evidence-listen=:9465
            {{- end }}
            {{- if $agent.repair }}
            - --repair
            - --systemd-socket=/host/systemd/private
            {{- end }}
            {{- if $agent.kubeletConfig }}
            - --kubelet-config=/host/kubelet.yaml
            {{- end }}
            {{- if $agent.kubeletConfigDir }}
            - --kubelet-config-dir=/host/kubelet.d
            {{- end }}
          env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
          ports:
            - {name: metrics, containerPort: 9464}
            {{- if $serves }}
            - {name: evidence, containerPort: 9465}
            {{- end }}
          {{- include "inforce.probes" . | nindent 10 }}
          volumeMounts:
            - {name: config, mountPath: /etc/inforce}
            - {name: cgroup, mountPath: /host/cgroup, readOnly: {{ not $agent.repair }}}
            {{- if $agent.repair }}
            - {name: systemd, mountPath: /host/systemd, readOnly: true}
            {{- end }}
            {{- if $agent.kubeletConfig }}
            - {name: kubelet, mountPath: /host/kubelet.yaml, readOnly: true}
            {{- end }}
            {{- if $agent.kubeletConfigDir }}
            - {name: kubelet-drop-ins, mountPath: /host/kubelet.d, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ include "inforce.name" $part | quote }}}}
        - {name: cgroup, hostPath: {path: /sys/fs/cgroup, type: Directory}}
        {{- if $agent.repair }}
        {{- /* The folder, since systemd makes its socket anew when it is upgraded. */}}
        - {name: systemd, hostPath: {path: /run/systemd, type: DirectoryOrCreate}}
        {{- end }}
        {{- with $agent.kubeletConfig }}
        - {name: kubelet, hostPath: {path: {{ quote . }}, type: File}}
        {{- end }}
        {{- with $agent.kubeletConfigDir }}
        - {name: kubelet-drop-ins, hostPath: {path: {{ quote . }}, type: Directory}}
        {{- end }}
{{- end }}
