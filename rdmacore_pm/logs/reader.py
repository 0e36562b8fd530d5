"""From a log, a mail or a debugger's output to a Snapshot."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path

from rdmacore_pm.logs.faults import fragments, kernel_faults, user_faults
from rdmacore_pm.logs.sieve import Sieve, around_anchors
from rdmacore_pm.logs.transcript import MOST_KEPT, Boot, Transcript
from rdmacore_pm.model.base import HostName, Prose
from rdmacore_pm.model.errors import InputError
from rdmacore_pm.model.faults import Fault, LogEvent
from rdmacore_pm.model.report import looks_like_report
from rdmacore_pm.model.snapshot import Gap, Kernel, Snapshot, Source

#: An idle task in the list of sysrq-t, up to the next task. Any other message in between keeps it.
_IDLE_TASK = re.compile(
    r"\] task:.{1,64} state:[SI] .*"
    r"(?:\n\[ *[\d.]+\] (?: |Call [Tt]race:|Workqueue: |R\w\w: ).*)*+"
    r"\n\[ *[\d.]+(?=\] task:)"
)


class NotALogError(InputError):
    """The text is a saved report, which in a pipe or another encoding shows only once decoded."""

    def __init__(self, name: str, chunks: Iterator[str]) -> None:
        super().__init__(f"{name} is a report, which holds conclusions and no source.")
        self.name = name
        self.chunks = chunks


def read_log(path: Path) -> Snapshot:
    """Read a text file, which may be compressed or a pipe. ``-`` is standard input."""
    # Every dump's analysis imports this module for read_records, which needs none of these.
    from rdmacore_pm.logs.joins import join
    from rdmacore_pm.logs.waits import gather_waits

    name = "standard input" if str(path) == "-" else path.name
    transcript, sieve = Transcript(), Sieve()
    errors: list[str] = []
    chunks = _chunks(path, errors)
    first = next(chunks, "")
    if looks_like_report(first):
        raise NotALogError(name, chain([first], chunks))
    transcript.read(sieve.passages(chain([first], chunks)))
    if errors and not transcript.recognised:
        raise InputError(f"Cannot read {name}: {errors[0].rstrip('.')}.")
    if not transcript.recognised:
        raise InputError(
            f"Found no kernel or debugger line in {name}: give a vmcore, the output of dmesg or "
            "journalctl -k, or a backtrace from crash or gdb."
        )
    waits, ledgers = gather_waits(transcript)
    waits = join(transcript, waits)
    faults = [*kernel_faults(transcript), *user_faults(transcript)]
    sites = {wait.site for wait in waits} | {fault.site for fault in faults}
    faults += fragments(transcript, sites - {None})
    troubled = [*(fault.boot for fault in faults if fault.site), *(wait.boot for wait in waits)]
    boots = [transcript.boots[index] for index in troubled] or transcript.boots[::-1] or [Boot()]
    return Snapshot(
        source=Source(kind="log", name=Prose(name), route="text"),
        kernel=_kernel(boots[0]),
        waits=waits,
        ledgers=ledgers,
        faults=faults,
        timeline=transcript.timeline.events(),
        gaps=list(_gaps(errors, sieve, transcript)),
    )


def read_records(
    lines: Iterable[str], modules: Collection[str] = ()
) -> tuple[list[Fault], list[LogEvent]]:
    """Read a kernel's own log, as lines of the form ``[ 12.345678] text``.

    Return every oops, the warnings and lockdep reports in RDMA code, and the timeline.
    ``modules`` are further modules that are known to be RDMA consumers. Lists of tasks can fill a
    log, and memory has the same tasks, so the idle ones are passed over.
    """
    transcript = Transcript(modules, one_boot=True)
    transcript.read(around_anchors(_IDLE_TASK.sub("", "\n".join(lines))))
    return kernel_faults(transcript), transcript.timeline.events()


def _chunks(path: Path, errors: list[str]) -> Iterator[str]:
    """Yield what can be read, so that a file that breaks off still gives its beginning."""
    from rdmacore_pm.logs.stream import UnreadableError, read_chunks

    try:
        yield from read_chunks(path)
    except UnreadableError as error:
        errors.append(str(error))


def _kernel(boot: Boot) -> Kernel:
    return Kernel(
        release=boot.release,
        host=HostName(boot.host) if boot.host else None,
        taint=boot.taint,
        last_unloaded=boot.last_unloaded,
    )


def _gaps(errors: list[str], sieve: Sieve, transcript: Transcript) -> Iterator[Gap]:
    for error in errors:
        yield Gap.of("the end of the log", error, "Anything logged after that point is missing.")
    if sieve.skipped_bytes:
        yield Gap.of(
            f"{sieve.skipped_bytes / 1e6:.0f} MB of the log",
            "its traces and messages repeat earlier ones, apart from their numbers",
            "Counts of repeats, tasks and boots are lower bounds.",
        )
    if transcript.overflowed:
        yield Gap.of(
            "some of the log's traces and messages",
            f"there are more than {MOST_KEPT} different ones",
            "Counts of tasks are lower bounds. Cut the log down to the time of the incident.",
        )
