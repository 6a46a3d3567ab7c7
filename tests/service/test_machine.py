"""A worker's share of its machine."""

import pytest

from worker import settings
from worker.machine import Sharing, machine_memory, memory_limit, usable_cores

VERSION_1 = {
    "proc/self/cgroup": "4:memory:/pod/own\n3:cpu,cpuacct:/pod/own\n0::/\n",
    "sys/fs/cgroup/memory/pod/own/memory.limit_in_bytes": "9223372036854771712",
    "sys/fs/cgroup/memory/pod/memory.limit_in_bytes": "500000000",
    "sys/fs/cgroup/cpu/pod/own/cpu.cfs_quota_us": "-1",
    "sys/fs/cgroup/cpu/pod/own/cpu.cfs_period_us": "100000",
    "sys/fs/cgroup/cpu/pod/cpu.cfs_quota_us": "50000",
    "sys/fs/cgroup/cpu/pod/cpu.cfs_period_us": "100000",
}
VERSION_2 = {
    "proc/self/cgroup": "0::/pod/own\n",
    "sys/fs/cgroup/pod/own/memory.max": "max",
    "sys/fs/cgroup/pod/memory.max": "500000000",
    "sys/fs/cgroup/pod/own/cpu.max": "max 100000",
    "sys/fs/cgroup/pod/cpu.max": "50000 100000",
}
# Docker shows the host's path, and mounts only the container's own cgroup.
CONTAINER = {
    "proc/self/cgroup": "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "500000000",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "100000",
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2, CONTAINER])
def test_the_tightest_limit_above_the_process_counts(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (memory_limit(tmp_path).bytes, usable_cores(tmp_path)) == (500_000_000, 1)


def test_without_cgroups_the_limit_is_the_machine(tmp_path):
    assert memory_limit(tmp_path).bytes == machine_memory()


def test_slots_share_the_machine_and_their_group(environment):
    alone = settings.load_settings(concurrency=1)
    assert alone.job_memory(Sharing(4, 4)) == pytest.approx(alone.job_memory() / 4, abs=2)
    assert alone.job_memory(Sharing(1000, 1)) <= machine_memory() / 1000
