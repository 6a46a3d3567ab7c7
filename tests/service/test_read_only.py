"""Kernels that were compiled into an image are used where nothing can be written."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from nocurl_core.numerics.jit import kernel

@kernel
def double(x):
    return 2 * x

print(double(4), "loaded" if double.stats.cache_hits else "compiled")
"""


@pytest.mark.parametrize(("has_cache_folder", "has_home"), [(True, False), (False, True)])
def test_compiled_kernels_load_from_a_read_only_disk(tmp_path, isolate, has_cache_folder, has_home):
    image = tmp_path / "image"
    image.mkdir()
    (image / "program.py").write_text(PROGRAM)
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(image / "kernels") if has_cache_folder else "",
        "XDG_CACHE_HOME": str((tmp_path if has_home else image) / "home"),
    }
    script = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
    read_only = [*isolate, "sh", "-c", script, image]

    def run(*prefix):
        command = [*prefix, sys.executable, image / "program.py"]
        return subprocess.check_output(command, env=environment, text=True).strip()

    if not has_home:
        assert run(*read_only) == "8 compiled"
    assert run() == "8 compiled"
    assert run(*read_only) == "8 loaded"
