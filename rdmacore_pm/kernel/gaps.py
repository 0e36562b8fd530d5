"""Turning a failed read into a gap, so that the other walks go on."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from drgn import BadDataError, FaultError, ObjectAbsentError, OutOfBoundsError, UnsupportedOperation
from drgn.helpers import ValidationError
from msgspec import Struct

from rdmacore_pm.model.snapshot import Gap

T = TypeVar("T")

#: Memory that is missing or makes no sense. drgn allocates as much as a damaged length asks for.
DAMAGE = (
    BadDataError,
    FaultError,
    ValidationError,
    OutOfBoundsError,
    OverflowError,
    MemoryError,
    ValueError,
)
#: A type, member or symbol that this kernel does not have in the form that we know.
UNKNOWN_LAYOUT = (LookupError, AttributeError, TypeError, ObjectAbsentError, NotImplementedError)
UNREADABLE = (*DAMAGE, *UNKNOWN_LAYOUT, UnsupportedOperation, RecursionError)

#: How libkdumpfile words the fault for a page that was filtered out.
EXCLUDED_PAGE = "Excluded page"
_EXCLUDED_FROM_FLATTENED_ELF = "Page not found"

#: Past this many, gaps with the same consequence are only counted.
_MOST_ALIKE = 5


class Attempt(Struct):
    succeeded: bool = False


class Gaps:
    def __init__(self) -> None:
        self._by_consequence: dict[tuple[str, bool], dict[str, str]] = {}

    def add(self, what: str, reason: str, consequence: str, *, matters: bool = True) -> None:
        self._by_consequence.setdefault((consequence, matters), {}).setdefault(what, reason)

    @property
    def matter(self) -> bool:
        return any(matters for _, matters in self._by_consequence)

    @contextmanager
    def guard(self, what: str, consequence: str, *, matters: bool = True) -> Iterator[Attempt]:
        attempt = Attempt()
        try:
            yield attempt
        except UNREADABLE as error:
            prefix = "unknown layout: " if isinstance(error, UNKNOWN_LAYOUT) else ""
            self.add(what, f"{prefix}{error}", consequence, matters=matters)
        else:
            attempt.succeeded = True

    def each(
        self, items: Iterable[T], act: Callable[[T], object], what: str, consequence: str
    ) -> list[T]:
        """Return the items for which ``act`` is true, going on past one that cannot be read."""
        passed = []
        remaining = iter(items)
        while True:  # A guard for each item would cost more than most acts.
            with self.guard(what, consequence):
                for item in remaining:
                    if act(item):
                        passed.append(item)
                return passed

    def detail(self, what: str, read: Callable[[], T]) -> T | None:
        """Read something that only describes, and that no conclusion rests on."""
        with self.guard(what, "The report leaves that detail out.", matters=False):
            return read()
        return None

    def listed(self) -> list[Gap]:
        gaps = []
        for (consequence, matters), reasons in self._by_consequence.items():
            shown = list(reasons.items())[:_MOST_ALIKE]
            if len(reasons) > _MOST_ALIKE:
                shown.append((f"{len(reasons) - _MOST_ALIKE} more of that kind", "unreadable"))
            gaps += [Gap.of(what, reason, consequence, matters=matters) for what, reason in shown]
        return gaps


def was_filtered(fault: str) -> bool:
    """Tell by a fault's message whether makedumpfile left the page out on purpose."""
    return EXCLUDED_PAGE in fault or _EXCLUDED_FROM_FLATTENED_ELF in fault


def holds(test: Callable[[], object]) -> bool:
    """Try a guess about what a pointer points at. A wrong guess may well fault."""
    try:
        return bool(test())
    except DAMAGE:
        return False
