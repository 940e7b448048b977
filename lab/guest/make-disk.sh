#!/usr/bin/env bash
# Turns FOLDER/root.tar into a bootable disk. Runs under fakeroot, so that the files on it belong to root.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
cd "$1"
mkdir root
tar -xf root.tar -C root --exclude='./dev/*'
cp root/boot/vmlinuz-* vmlinuz
cp root/boot/initrd.img-* initrd.img
cp root/bin/busybox busybox

# Nothing of the building machine's identity or name servers stays in the guest.
: >root/etc/resolv.conf
: >root/etc/hostname
echo '127.0.0.1 localhost' >root/etc/hosts

# Whatever differs between nodes comes on a second disk.
mkdir root/lab
cat >root/etc/systemd/system/lab.service <<'UNIT'
[Unit]
Before=ssh.service containerd.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/mount /dev/vdb /lab
ExecStart=/bin/bash /lab/boot.sh
StandardOutput=journal+console
UNIT
ln -s ../lab.service root/etc/systemd/system/multi-user.target.wants/lab.service
rm -f root/etc/systemd/system/timers.target.wants/* root/etc/systemd/system/multi-user.target.wants/e2scrub*

mke2fs -q -t ext4 -d root root.ext4 4G
rm -rf root root.tar
