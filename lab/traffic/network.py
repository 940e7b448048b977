"""A network namespace with nothing but loopback, in which pods can have addresses of their own.

It takes root, or a user namespace: `unshare --map-root-user COMMAND`.
"""

import contextlib
import ctypes
import os
from collections.abc import Iterator

from lab import programs
from lab.support import LabError, run

# Set aside for benchmarks, and routed nowhere. Kubernetes takes no loopback address for an endpoint.
POD_NETWORK = "198.18"
KUBERNETES_VERSION = "1.34.3"
_CLONE_NEWNET = 0x40000000


@contextlib.contextmanager
def own_network() -> Iterator[None]:
    """For this thread, and for the threads and processes that it starts meanwhile."""
    # Nothing can be downloaded from in there.
    programs.kubernetes(KUBERNETES_VERSION)
    programs.traefik()
    programs.prometheus()
    programs.helm()
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as before:
        if libc.unshare(_CLONE_NEWNET) != 0:
            cause = os.strerror(ctypes.get_errno())
            raise LabError(f"can't make a network namespace ({cause}); run this under `unshare --map-root-user`")
        try:
            run(["/bin/ip", "link", "set", "lo", "up"])
            run(["/bin/ip", "address", "add", f"{POD_NETWORK}.0.1/16", "dev", "lo"])
            yield
        finally:
            libc.setns(before.fileno(), _CLONE_NEWNET)  # from a user namespace there is no way back, and no need
