# Where inforce looks for the owners and the dependants of what it deletes.
related: [pipelineruns.tekton.dev, taskruns.tekton.dev, customruns.tekton.dev, workflows.argoproj.io, jobs.batch, pods,
  configmaps, persistentvolumeclaims]
# Secrets are listed only for a rule on one of these.
ownSecrets: [pipelineruns.tekton.dev, taskruns.tekton.dev, customruns.tekton.dev, workflows.argoproj.io]
