"""Everything that was recognised in a text, folded, before any of it is joined or judged."""

import re
from collections.abc import Collection, Hashable, Iterable
from functools import partial
from typing import NamedTuple, TypeVar, cast

from msgspec import Struct

from rdmacore_pm.logs.assembler import TRACE_KINDS, Assembler
from rdmacore_pm.logs.barenames import with_bare_frames
from rdmacore_pm.logs.grammar import EVENTS, tokens
from rdmacore_pm.logs.repair import Stamp, repair
from rdmacore_pm.logs.sieve import Passage
from rdmacore_pm.logs.stacks import Nature, nature_of, weigh
from rdmacore_pm.logs.structs import Printed, read_struct
from rdmacore_pm.logs.timeline import Timeline
from rdmacore_pm.logs.traces import Trace, frame_of
from rdmacore_pm.logs.userspace import read_backtrace
from rdmacore_pm.model.faults import EventKind
from rdmacore_pm.model.tasks import Frame, Task

#: The most entries of one sort that are kept. Repeats do not count.
MOST_KEPT = 1000
#: Lines from different CPUs come slightly out of order; a clock that falls further is a new boot.
_REBOOT_SECONDS = 30
_MOST_STREAMS = 64
#: A signal's backtrace follows within this much text.
_SIGNAL_REACH = 4000

_EVENT_KINDS = {phrase.kind for phrase in EVENTS}
_Entry = TypeVar("_Entry", "Line", "UserStack")


class Stack(NamedTuple):
    """A trace, weighed."""

    trace: Trace
    nature: Nature
    task: Task
    site: str | None
    #: Its place among all the stacks of the text.
    order: int


class HeldLock(NamedTuple):
    address: str | None
    name: str
    taken_in: str


class Line(Struct):
    """A message that stands alone, by the parts that its phrase names."""

    text: str
    parts: dict[str, str]
    boot: int
    repeats: int = 1


class UserStack(Struct):
    frames: list[Frame]
    #: The line that reports a fatal signal, for the thread that took it.
    signal: str | None
    boot: int
    repeats: int = 1


class Boot(Struct):
    host: str | None = None
    release: str | None = None
    taint: str | None = None
    last_unloaded: str | None = None
    uptime: float | None = None
    #: Whether a banner began it, and whether anything but a banner was seen in it.
    announced: bool = False
    used: bool = False
    #: By pid, in the order in which they were taken.
    locks: dict[int, list[HeldLock]] = {}
    #: The kernel's own guess at who holds the lock that a pid waits for.
    lock_owners: dict[int, tuple[int, str]] = {}


class Transcript:
    def __init__(self, consumers: Collection[str] = (), one_boot: bool = False) -> None:
        self.recognised = False
        #: Whether RDMA evidence was dropped for want of room.
        self.overflowed = False
        self.boots: list[Boot] = []
        self.timeline = Timeline()
        self.stacks: dict[Hashable, Stack] = {}
        #: Stacks outside RDMA: oopses, and tasks that RDMA code may be waiting for.
        self.other_stacks: dict[Hashable, Stack] = {}
        self.destroy_timeouts: dict[Hashable, Line] = {}
        self.netdev_waits: dict[Hashable, Line] = {}
        self.segfaults: dict[Hashable, Line] = {}
        self.structs: dict[tuple[int, str, str | None], Printed] = {}
        self.user_stacks: dict[Hashable, UserStack] = {}
        self._consumers = consumers
        self._one_boot = one_boot
        self._current_boots: dict[str | None, int] = {}
        self._streams: dict[tuple[str | None, str | None], Assembler] = {}
        self._states: dict[int, str] = {}
        self._first_boots: dict[Hashable, int] = {}
        self._base = 0
        self._echo = False
        self._signal: tuple[str, int] | None = None
        self._lock_list: list[HeldLock] = []
        self._lock: re.Match[str] | None = None

    def read(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            if passage.distant:
                self._close_streams()
            self._read(passage)
        self._close_streams()

    def _read(self, passage: Passage) -> None:
        flat = repair(passage.text)
        self._echo = passage.kind == "echo"
        self.recognised = self.recognised or any(s.program == "kernel" for s in flat.stamps)
        found = tokens(flat.text)
        if passage.kind == "whole":
            found = with_bare_frames(flat.text, list(found))
        for kind, match in found:
            stamp = flat.stamp_at(match.end() - 1)
            boot = self._boot_at(stamp, kind)
            self.recognised |= kind not in _WEAK_KINDS
            if kind in TRACE_KINDS:
                self._stream(stamp).take(kind, match, self._base, boot, stamp.uptime)
            if not self._echo:
                self._note(kind, match, stamp, boot)
        self._base += len(flat.text)
        self._echo = False

    def _boot_at(self, stamp: Stamp, kind: str) -> int:
        host = None if self._one_boot else stamp.host
        index = self._current_boots.get(host)
        if index is None or (not self._one_boot and _rebooted(self.boots[index], stamp, kind)):
            if len(self.boots) >= MOST_KEPT * 100:
                return len(self.boots) - 1
            index = self._current_boots[host] = len(self.boots)
            self.boots.append(Boot(host=stamp.host, announced=kind == "boot"))
        boot = self.boots[index]
        boot.used |= kind != "boot"
        boot.uptime = boot.uptime if stamp.uptime is None else stamp.uptime
        return index

    def _stream(self, stamp: Stamp) -> Assembler:
        key = (stamp.host, stamp.caller)
        if key not in self._streams:
            if len(self._streams) >= _MOST_STREAMS:
                self._streams.pop(next(iter(self._streams))).close()
            self._streams[key] = Assembler(self._keep_trace)
        return self._streams[key]

    def _close_streams(self) -> None:
        for stream in self._streams.values():
            stream.close()

    def _keep_trace(self, trace: Trace) -> None:
        if self._echo or not (trace.frames or trace.reason or trace.ip):
            return
        if trace.listed and trace.state is None and trace.pid is not None:
            trace.state = self._states.get(trace.pid)
        nature = nature_of(trace)
        if nature == "nothing" and trace.reason != "references":
            return
        task, site = weigh(trace, nature, self._consumers)
        if site and self._is_quoted_again(trace, task):
            return
        if site:
            self.timeline.mark_incident(trace.boot, site, trace.end)
        elif nature not in ("wait", "spin", "oops") or trace.state in ("S", "I"):
            return
        key = (trace.boot, nature, site, trace.pid, *task.functions)
        kept = self.stacks if site else self.other_stacks
        if earlier := kept.get(key):
            earlier.trace.repeats += 1
            earlier.task.asleep_seconds = task.asleep_seconds or earlier.task.asleep_seconds
        elif len(kept) < MOST_KEPT or (site and self._is_new_site(site, nature)):
            kept[key] = Stack(trace, nature, task, site, len(self.stacks) + len(self.other_stacks))
        elif site:
            self.overflowed = True

    def _is_quoted_again(self, trace: Trace, task: Task) -> bool:
        """A reply that quotes a log sets the clock back too, but to the very same instants."""
        if trace.uptime is None or len(self._first_boots) >= MOST_KEPT:
            return False
        instant = (trace.uptime, trace.pid, *task.functions)
        first = self._first_boots.setdefault(instant, trace.boot)
        boot = self.boots[trace.boot]
        return first != trace.boot and not boot.announced and boot.host == self.boots[first].host

    def _is_new_site(self, site: str, nature: Nature) -> bool:
        """A storm of one trace must leave room for a different one."""
        if len(self.stacks) >= 2 * MOST_KEPT:
            return False
        return not any(s.site == site and s.nature == nature for s in self.stacks.values())

    def _note(self, kind: str, match: re.Match[str], stamp: Stamp, index: int) -> None:
        """Take what a token says apart from any trace."""
        boot = self.boots[index]
        if kind == "frame":
            self._note_lock_site(match)
        elif kind in ("release", "current", "boot"):
            parts = match.groupdict()
            boot.release = parts.get("release") or boot.release
            if "ainted" in match[0]:
                boot.taint = (parts["taint"] or "").replace(" ", "")
        elif kind == "unloaded":
            boot.last_unloaded = match["module"]
        elif kind == "process_state" and len(self._states) < MOST_KEPT * 100:
            self._states[int(match["pid"])] = _CRASH_STATES[match["state"]]
        elif kind == "locks_of":
            self._lock_list = []
            if len(boot.locks) < MOST_KEPT:
                boot.locks[int(match["pid"])] = self._lock_list
        elif kind == "lock":
            self._lock = match
        elif kind == "lock_owner" and len(boot.lock_owners) < MOST_KEPT:
            boot.lock_owners[int(match["pid"])] = (int(match["owner"]), match["comm"])
        elif kind == "signal":
            self._signal = (match[0], self._base + match.end())
        elif kind == "user_stack":
            self._note_user_stack(match, index)
        elif kind == "struct":
            self._note_struct(match, index)
        else:
            self._note_line(kind, match, stamp, index)

    def _note_lock_site(self, match: re.Match[str]) -> None:
        lock, self._lock = self._lock, None
        if lock and lock.end() == match.start() and len(self._lock_list) < 48:
            name = re.split(r"->|\.|&", lock["name"])[-1]
            self._lock_list.append(HeldLock(lock["address"], name, frame_of(match).function))

    def _note_user_stack(self, match: re.Match[str], boot: int) -> None:
        frames = read_backtrace(match)
        message, place = self._signal or (None, 0)
        if self._base + match.start() - place > _SIGNAL_REACH:
            message = None
        # gdb prints the innermost frame alone when it opens a core, and then all of them.
        if len(frames) > 1:
            self._signal = None
        if any(frame.role for frame in frames):
            key = (boot, message, *(frame.function for frame in frames))
            self._fold(self.user_stacks, key, UserStack(frames, message, boot))

    def _note_struct(self, match: re.Match[str], boot: int) -> None:
        if len(self.structs) < MOST_KEPT and (printed := read_struct(match)):
            self.structs[boot, printed.ledger.type, printed.ledger.address] = printed

    def _note_line(self, kind: str, match: re.Match[str], stamp: Stamp, boot: int) -> None:
        line = Line(match[0].strip(), match.groupdict(""), boot)
        parts, place = line.parts, self._base + match.start()
        event = partial(self.timeline.add, time=stamp.time, boot=boot, place=place)
        if kind == "destroy_timeout":
            self._fold(self.destroy_timeouts, (boot, parts["id"]), line)
            event("destroy_timeout", line.text, name=parts["state"])
            self.timeline.mark_incident(boot, "cm_destroy_id", place)
        elif kind == "netdev_wait":
            self._fold(self.netdev_waits, (boot, parts["name"]), line)
            event("netdev_wait", line.text, name=parts["name"])
        elif kind == "segfault":
            self._fold(self.segfaults, (boot, parts["comm"], parts["library"]), line)
        elif kind == "hung":
            event("hung_task", line.text, name=parts["pid"])
        elif kind == "panic" or (kind in _EVENT_KINDS and stamp.program in (None, "kernel")):
            event(cast(EventKind, kind), line.text)
        elif kind == "oops" and not line.text.startswith("Oops"):
            event("oops", line.text.removesuffix(" in"))

    def _fold(self, kept: dict[Hashable, _Entry], key: Hashable, entry: _Entry) -> None:
        if key in kept:
            kept[key].repeats += 1
        elif len(kept) < MOST_KEPT:
            kept[key] = entry
        else:
            self.overflowed = True


#: Prose has these too, so they do not show that a text is a kernel's.
_WEAK_KINDS = (
    "ip",
    "caller",
    "end",
    "backtrace",
    "references",
    "aside",
    "signal",
    "lockup",
    "remark",
)
_CRASH_STATES = {"UN": "D", "IN": "S", "ID": "I", "RU": "R"}


def _rebooted(boot: Boot, stamp: Stamp, kind: str) -> bool:
    if kind == "boot":
        return boot.used
    if boot.uptime is None or stamp.uptime is None:
        return False
    return stamp.uptime < boot.uptime - _REBOOT_SECONDS
