groups:
  - name: inforce
    rules:
      - alert: InforceLimitsDrift
        expr: inforce_agent_findings{verdict="drift"} > 0 and ignoring (check, verdict) inforce_agent_synced == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.check }} is not in force on {{ $labels.node }}"
          description: "Run: inforce limits check --node {{ $labels.node }}"
      - alert: InforceLimitsUnknown
        expr: inforce_agent_findings{verdict="unknown"} > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.check }} can't be told on {{ $labels.node }}"
      - alert: InforceRepairAbandoned
        expr: inforce_agent_contested_values > 0
        labels: {severity: warning}
        annotations:
          summary: "Repairs on {{ $labels.node }} don't last; see the Events with reason RepairAbandoned"
      - alert: InforceAgentBlind
        expr: inforce_agent_synced == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The agent on {{ $labels.node }} can't read its pods or its cgroup tree"
      - alert: InforceDrift
        expr: max by (check) (inforce_monitor_findings{verdict="drift"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.check }} is not in force"
          description: "See the PolicyReports named inforce, or run: inforce check -A"
      - alert: InforceUnknown
        expr: max by (check) (inforce_monitor_findings{verdict="unknown"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Whether {{ $labels.check }} is in force can't be told"
      - alert: InforceMonitorBlind
        expr: inforce_monitor_current == 0 or inforce_monitor_area{status="failed"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The monitor can't check the cluster, or a part of it, so drift goes unseen; its log says why"
      - alert: InforceMonitorWritesFail
        expr: sum by (kind) (increase(inforce_monitor_writes_total{result="error"}[30m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The monitor can't write each {{ $labels.kind }}; its log says why"
      # From kube-state-metrics, as a pod that is not there gives no metrics.
      - alert: InforceMonitorIsGone
        expr: kube_deployment_status_replicas_available{deployment=~".*inforce.*-monitor"} == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.deployment }} has no current results, so drift goes unseen"
      - alert: InforceDown
        expr: up{job="inforce"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} does not answer"
      - alert: InforceControllerHasNoLeader
        expr: max(inforce_controller_leader) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica leads, so releases stand still and don't follow their autoscalers
      - alert: InforceWatchStuck
        expr: inforce_controller_caches_synced == 0 and inforce_controller_leader == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pod }} leads but can't follow the cluster, so releases stand still; its log says why"
      - alert: InforceObjectUnreadable
        expr: max by (kind) (inforce_controller_unreadable_objects) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "A {{ $labels.kind }} is set aside; see the Events with reason Unreadable"
      # From kube-state-metrics, as a pod that is not there gives no metrics.
      - alert: InforceControllerIsGone
        expr: kube_deployment_status_replicas_available{deployment=~".*inforce.*-controller"} == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.deployment }} runs, so updates of managed workloads are refused"
      - alert: InforceControllerWritesFail
        expr: sum(rate(inforce_controller_actions_total{result="error"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The controller's writes keep failing; the Rollouts' messages say why
      - alert: InforceRolloutStuck
        expr: max(inforce_rollouts_past_deadline) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A release is past its progress deadline
          description: "Run: inforce rollout check -A"
      - alert: InforceCertificateExpiring
        expr: inforce_webhook_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: The webhook's certificate has not been renewed, and expires within a week
      # From kube-state-metrics. A Job stays failed until it is deleted, so this goes by the last success.
      - alert: InforceRetentionFailing
        expr: >-
          kube_cronjob_status_last_schedule_time{cronjob=~".*inforce.*-retention"} unless
          kube_cronjob_status_last_successful_time >= kube_cronjob_status_last_schedule_time
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: "The last runs of {{ $labels.cronjob }} have not succeeded"
      - alert: InforceRetentionPolicyInTrouble
        expr: max by (kind) (inforce_retention_troubled_policies) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.kind }} is invalid or blocked, or its last run failed"
          description: "Run: kubectl get clusterretentionpolicies,retentionpolicies -A"
      - alert: InforceRetentionBlind
        expr: inforce_retention_synced == 0 and inforce_controller_leader == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} leads but can't read the retention policies, so nothing is deleted"
