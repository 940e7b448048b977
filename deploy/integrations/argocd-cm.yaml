# A health check for Rollouts that inforce runs. Merge it into Argo CD's ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd-cm.yaml
data:
  resource.customizations.health.rollouts.kruise.io_Rollout: |
    local status = obj.status
    if status == nil or status.inforce == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "inforce has not yet seen the last change"}
    end
    local holds = {}
    for _, condition in ipairs(status.conditions or {}) do
      holds[condition.type] = condition.status == "True"
    end
    local health = "Progressing"
    if holds.Stalled then
      health = "Degraded"
    elseif holds.Ready then
      health = "Healthy"
    elseif status.inforce.reason == "StepPaused" or status.inforce.reason == "Paused" then
      health = "Suspended"
    end
    return {status = health, message = status.message}
