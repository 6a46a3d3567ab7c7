"""What this process may use of the machine, in a container or outside one."""

import math
import os
import socket
from contextlib import suppress
from pathlib import Path

import psutil


def _container_limit(name: str) -> list[int]:
    """The numbers in a cgroup file; none if it is absent or says "max"."""
    with suppress(OSError, ValueError):
        return [int(word) for word in Path("/sys/fs/cgroup", name).read_text().split()]
    return []


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota, period = _container_limit("cpu.max") or (math.inf, 1)
    return math.ceil(min(cores or 1, quota / period))


def usable_memory() -> int:
    return int(min([psutil.virtual_memory().total, *_container_limit("memory.max")]))


def machine_id() -> str:
    """The same for all containers on one machine, whose host names differ."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return socket.gethostname()
