"""A cluster with something for every command to do."""

import contextlib
import json

from limits_scene import CopiedNode
from rollout_scene import watched_app

from lab import ci_runs, pods, webhooks
from lab.replay import replayed_kubelets


class Workplace:
    """In namespace `shop`: the limits incident, a pod that got past a webhook, a release and 3 old runs."""

    def __init__(self, plane, folder, cleanup):
        self.plane, self.folder = plane, folder
        self.node = CopiedNode(cleanup.enter_context(replayed_kubelets(plane)), "shop", folder)
        self.app = cleanup.enter_context(watched_app(plane, None, "shop", folder))
        ci_runs.define_tekton(plane)
        self.add_old_runs()
        (folder / "inforce-gc.yaml").write_text(ci_runs.policy("shop"))

        server = cleanup.enter_context(webhooks.webhook_server(plane))
        marked = {"matchLabels": {"app": "intruder"}}
        hook = server.hook("gate", "shop", webhooks.deny_unless_allowed_pod, objectSelector=marked)
        rule, intruder = (
            webhooks.rule(webhooks.VALIDATING, "gate", webhooks=[hook]),
            pods.pod("intruder", pods.container()),
        )
        plane.api.create("/api/v1/namespaces/shop/pods", intruder)
        webhooks.store(plane.api, rule)
        plane.workspace.wait_for("the rule", lambda: "denied" in webhooks.refusal_of(plane.api, "shop", intruder))
        harmless = pods.pod("harmless", pods.container())
        for name, content in {"gate.json": rule, "witness.json": intruder, "harmless.json": harmless}.items():
            (folder / name).write_text(json.dumps(content))

    def add_old_runs(self):
        for _ in range(3):
            run = ci_runs.pipeline_run("", 50, generateName="old-")
            self.plane.api.create(ci_runs.runs_in("shop"), run)


@contextlib.contextmanager
def workplace(plane, folder):
    with contextlib.ExitStack() as cleanup:
        yield Workplace(plane, folder, cleanup)
