"""What this process may use of the machine, in a container or outside one."""

import math
import os
import socket
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil


class MemoryLimit(NamedTuple):
    """`group` is the same for all processes of a machine that are under this one limit."""

    bytes: int
    group: str


class Sharing(NamedTuple):
    """The slots of all workers on this machine, and of those under this one's `MemoryLimit`."""

    on_machine: int
    in_group: int


def _cgroups(controller: str, root: Path) -> Iterator[Path]:
    """This process's cgroup and all above it, in version 1 or 2. A container sees only some."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount = root / "sys/fs/cgroup" / (controller if controllers else "")
                own = PurePosixPath(path.lstrip("/"))
                yield from (mount / folder for folder in (own, *own.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """What these files hold; nothing if they are absent, or say that there is no limit."""
    with suppress(OSError, ValueError):
        numbers = [int(word) for name in names for word in (folder / name).read_text().split()]
        return numbers if min(numbers) > 0 else []
    return []


def usable_cores(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = (
        _numbers(folder, "cpu.max") or _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for folder in _cgroups("cpu", root)
    )
    return math.ceil(min([cores or 1, *(quota / period for quota, period in filter(None, quotas))]))


def machine_memory() -> int:
    return int(psutil.virtual_memory().total)


def memory_limit(root: Path = Path("/")) -> MemoryLimit:
    """The tightest of the machine's own size and the limits of its cgroups."""
    limits = [
        MemoryLimit(limit, str(folder.stat().st_ino))
        for folder in _cgroups("memory", root)
        for limit in _numbers(folder, "memory.max") or _numbers(folder, "memory.limit_in_bytes")
    ]
    return min([MemoryLimit(machine_memory(), ""), *limits])


def machine_id() -> str:
    """The same for all containers on one machine, whose host names differ."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return socket.gethostname()
