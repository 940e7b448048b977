# The kinds that inforce knows, and the dependants that it lists for each.
pipelineruns.tekton.dev: [taskruns.tekton.dev, pods, secrets, configmaps, persistentvolumeclaims]
taskruns.tekton.dev: [pods, secrets, configmaps, persistentvolumeclaims]
workflows.argoproj.io: [pods, secrets, configmaps, persistentvolumeclaims]
jobs.batch: [pods]
