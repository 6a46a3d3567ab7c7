"""Show on standard error that long work is going on. Quick work shows nothing."""

import functools
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from app.cli.display import say
from nocurl_core.formats.spelling import printable
from nocurl_core.numerics.clock import Progress, ProgressCallback

_SECONDS_BEFORE_BAR = 0.7
_SECONDS_BETWEEN_FRAMES = 0.1
_SECONDS_BETWEEN_LINES = 5.0


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Yield a callback. A terminal gets a bar; a log gets a line now and then."""
    watcher = _Watcher()
    thread = threading.Thread(target=watcher.draw if sys.stderr.isatty() else watcher.log)
    thread.start()
    try:
        yield watcher.update
    finally:
        watcher.done.set()
        thread.join()


class _Watcher:
    def __init__(self) -> None:
        self.latest = Progress("starting", 0.0)
        self.done = threading.Event()

    def update(self, progress: Progress) -> None:
        self.latest = progress

    def log(self) -> None:
        logged = self.latest
        while not self.done.wait(_SECONDS_BETWEEN_LINES):
            if self.latest != logged:
                logged = self.latest
                say(f"{logged.fraction:4.0%} {logged.phase}")

    def draw(self) -> None:
        if self.done.wait(_SECONDS_BEFORE_BAR):
            return
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        ) as bar:
            task = bar.add_task("", total=1.0)
            while not self.done.wait(_SECONDS_BETWEEN_FRAMES):
                phase, fraction = self.latest
                bar.update(task, description=printable(phase), completed=fraction, refresh=True)


@contextmanager
def announce_compilation() -> Iterator[None]:
    """Say why the first run is slow. Numba sends the event only for what its cache lacks."""
    from numba.core import event

    @functools.cache
    def announce() -> None:
        say("Compiling for this machine. This can take a minute, and is kept for later runs.")

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _event: Any) -> None:
            announce()

        def on_end(self, _event: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
