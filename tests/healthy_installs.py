"""Installs with the habits of well-known charts. Each comes with the Services that select nothing, on purpose."""

from lab.workloads import (
    HOST,
    autoscaler,
    budget,
    config_map,
    container,
    cron_job,
    manifest,
    service,
    template,
    variable,
    workload,
)

OWN_NAMESPACE = {"name": "POD_NAMESPACE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}}
LINUX = {"nodeSelector": {"kubernetes.io/os": "linux"}}


def ports(**numbers):
    return [{"name": name.replace("_", "-"), "containerPort": number} for name, number in numbers.items()]


def app(name, *containers, kind="Deployment", spec=None, **pod):
    return workload(kind, name, template(name, *containers, **(LINUX | pod)), **(spec or {}))


def secret(name, *keys):
    return manifest("v1", "Secret", name, stringData=dict.fromkeys(keys, "x"))


def hook(name):
    return manifest(
        "batch/v1", "Job", name, spec={"template": template(name, container(image="done:1"), restartPolicy="OnFailure")}
    )


def policy(name, **labels):
    return manifest("networking.k8s.io/v1", "NetworkPolicy", name, spec={"podSelector": {"matchLabels": labels}})


def mount(name, **more):
    return {"name": name, "mountPath": f"/etc/{name}/{more.get('subPath', '')}", **more}


CERTIFICATES = [
    *(
        app(name, container(env=[OWN_NAMESPACE], ports=ports(http_metrics=9402, https=10250)), spec={"replicas": 1})
        for name in ("controller", "cainjector", "webhook")
    ),
    service("controller", "controller", "http-metrics"),
    service("webhook", "webhook", "https"),
    policy("webhook", app="webhook"),
    budget("webhook", "webhook"),
    hook("startupapicheck"),
]

INGRESS = [
    config_map("controller"),
    secret("admission", "cert", "key"),
    app(
        "controller",
        container(
            image="controller:1@sha256:" + "a" * 64,
            ports=ports(http=80, https=443, webhook=8443),
            volumeMounts=[mount("cert")],
        ),
        volumes=[{"name": "cert", "secret": {"secretName": "admission"}}],
        topologySpreadConstraints=[
            {
                "maxSkew": 1,
                "topologyKey": HOST,
                "whenUnsatisfiable": "ScheduleAnyway",
                "labelSelector": {"matchLabels": {"app": "controller"}},
            }
        ],
    ),
    service(
        "controller",
        "controller",
        type="LoadBalancer",
        ports=[{"name": name, "port": port, "targetPort": name} for name, port in (("http", 80), ("https", 443))],
    ),
    service("admission", "controller", "webhook"),
    autoscaler("controller", "controller"),
    budget("controller", "controller"),
    hook("admission-create"),
]

MONITORING = [
    secret("prometheus", "prometheus.yaml.gz"),
    secret("grafana", "admin-user", "admin-password"),
    config_map("rules-0", **{"alerts.yaml": "groups: []"}),
    config_map("grafana", **{"grafana.ini": "[server]"}),
    app(
        "prometheus",
        container(
            ports=ports(http_web=9090),
            volumeMounts=[mount("data", subPath="prometheus-db"), mount("rules"), mount("spare")],
        ),
        container("reloader", resources={}, ports=ports(reloader_web=8080), volumeMounts=[mount("config")]),
        kind="StatefulSet",
        initContainers=[container("init-reloader", volumeMounts=[mount("config")])],
        volumes=[
            {"name": "data", "emptyDir": {}},
            {"name": "config", "projected": {"sources": [{"secret": {"name": "prometheus"}}]}},
            {"name": "rules", "configMap": {"name": "rules-0"}},
            {"name": "spare", "configMap": {"name": "rules-1", "optional": True}},
        ],
    ),
    app(
        "grafana",
        container(
            env=[variable("admin-user", "grafana", "secret")],
            ports=ports(grafana=3000),
            volumeMounts=[mount("config", subPath="grafana.ini")],
        ),
        volumes=[{"name": "config", "configMap": {"name": "grafana"}}],
    ),
    app("node-exporter", container(image="node-exporter:1"), kind="DaemonSet"),
    service("prometheus", "prometheus", "reloader-web"),
    service("prometheus-operated", "prometheus", "http-web", clusterIP="None"),
    service("grafana", "grafana", "grafana"),
    service("kubelet", selector=None, clusterIP="None"),
    *(service(name, name, "http-metrics", clusterIP="None") for name in ("kube-etcd", "kube-scheduler")),
]

SYSTEM = [
    config_map("coredns", Corefile=".:53 {}"),
    config_map("kube-proxy", **{"config.conf": ""}),
    app(
        "coredns",
        container(
            ports=[{"name": "dns", "containerPort": 53, "protocol": "UDP"}, *ports(dns_tcp=53)],
            volumeMounts=[mount("config"), mount("custom")],
        ),
        volumes=[
            {"name": "config", "configMap": {"name": "coredns", "items": [{"key": "Corefile", "path": "Corefile"}]}},
            {"name": "custom", "configMap": {"name": "coredns-custom", "optional": True}},
        ],
        affinity={
            "podAntiAffinity": {
                "requiredDuringSchedulingIgnoredDuringExecution": [
                    {
                        "topologyKey": HOST,
                        "labelSelector": {
                            "matchExpressions": [{"key": "app", "operator": "In", "values": ["coredns"]}]
                        },
                    }
                ]
            }
        },
    ),
    app(
        "kube-proxy",
        container(volumeMounts=[mount("config")], envFrom=[{"configMapRef": {"name": "endpoint", "optional": True}}]),
        kind="DaemonSet",
        volumes=[{"name": "config", "configMap": {"name": "kube-proxy"}}],
    ),
    app(
        "kube-proxy-windows",
        container(env=[variable("mode", "windows")]),
        kind="DaemonSet",
        nodeSelector={"kubernetes.io/os": "windows"},
    ),
    *(
        manifest("v1", "Pod", "", spec={"nodeName": node, "containers": [container(image="etcd:3")]})
        | {"metadata": {"name": f"etcd-{node}", "annotations": {"kubernetes.io/config.mirror": "1"}}}
        for node in ("a-1", "b-1")
    ),
    service(
        "kube-dns",
        "coredns",
        ports=[
            {"name": "dns", "port": 53, "protocol": "UDP", "targetPort": "dns"},
            {"name": "tcp", "port": 53, "targetPort": "dns-tcp"},
        ],
    ),
    budget("coredns", "coredns"),
    cron_job("0 3 * * *", name="defrag"),
]

INSTALLS = {
    "cert-manager": (CERTIFICATES, []),
    "ingress-nginx": (INGRESS, []),
    "prometheus-stack": (MONITORING, ["kube-etcd", "kube-scheduler"]),
    "kube-system": (SYSTEM, []),
}
