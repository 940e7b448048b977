#!/usr/bin/env bash
# Runs inside the guest at boot, from the disk that lab/node.py prepares: makes it a Kubernetes node.
set -euo pipefail

ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0
ip route add default via 10.0.2.2
modprobe -a overlay veth

install -D -m 600 /lab/id.pub /root/.ssh/authorized_keys
install -D -m 644 /lab/containerd.toml /etc/containerd/config.toml
install -D -m 644 /lab/cni.json /etc/cni/net.d/10-lab.conflist
mkdir -p /etc/kubernetes/manifests

cat >/etc/systemd/system/kubelet.service <<UNIT
[Unit]
After=containerd.service
[Service]
ExecStartPre=/usr/bin/ctr -n k8s.io images import /lab/busybox.tar
ExecStart=/lab/kubelet --config /lab/kubelet.json --kubeconfig /lab/kubelet.kubeconfig --node-ip 10.0.2.15
Restart=always
RestartSec=1
UNIT
systemctl daemon-reload
systemctl start --no-block kubelet
