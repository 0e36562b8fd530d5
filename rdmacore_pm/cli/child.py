"""Reading a dump in a child process.

The parent can load the rules and the renderer meanwhile, which is a fifth of a small run. It also
outlives a crash of the C libraries that read the file.
"""

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TypeVar

from rdmacore_pm.model.errors import InputError

T = TypeVar("T")


@contextmanager
def in_child(read: Callable[[Path], T], path: Path) -> Iterator[Callable[[], T]]:
    """Start ``read(path)``, and yield the function that waits for it. Start no thread before."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_send, args=(read, path, sender, receiver))
    with sender:
        child.start()

    def result() -> T:
        try:
            outcome: T | InputError = receiver.recv()
        except EOFError:
            child.join()
            if (status := child.exitcode or 0) >= 0:
                raise SystemExit(status) from None  # Our own bug, whose traceback it has printed.
            raise InputError(
                f"The reading of {path} ended with {signal.Signals(-status).name}: the file is "
                "damaged, or memory ran out."
            ) from None
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    try:
        yield result
    finally:
        child.kill()
        receiver.close()


def _send(
    read: Callable[[Path], object], path: Path, sender: Connection, other: Connection
) -> None:
    # With Ctrl-C, or with nobody left to send to, it ends at once and without a traceback.
    other.close()
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    try:
        sender.send(read(path))
    except InputError as error:
        sender.send(error)
