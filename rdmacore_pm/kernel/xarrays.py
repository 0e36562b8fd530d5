"""Bounded walks of XArrays and IDRs."""

from collections.abc import Iterator

from drgn import Object, offsetof
from drgn.helpers import ValidationError
from drgn.helpers.linux.idr import idr_for_each

from rdmacore_pm.kernel.reading import has_member, words

_XA_NODE_TAG = 2
_XA_LAST_INTERNAL = 4096
#: The bits of ``xa_flags`` that are never marks.
_XA_PLAIN_FLAGS = 16


def table(index: Object) -> Iterator[tuple[int, int]]:
    """Yield the index and the address of each entry of a ``struct xarray`` or ``struct idr``.

    drgn's walk of an XArray makes an Object of each slot, and follows a damaged node for ever.
    """
    if not has_member(index, "xa_head"):
        for number, entry in idr_for_each(index.address_of_()):
            yield number, entry.value_()
        return
    prog = index.prog_
    node = prog.type("struct xa_node")
    slots, slot_count = offsetof(node, "slots"), node.member("slots").type.length
    shift_offset = offsetof(node, "shift")
    seen = set()
    pending = [(0, index.xa_head.value_())]
    while pending:
        number, entry = pending.pop()
        if entry & 3 == _XA_NODE_TAG and entry > _XA_LAST_INTERNAL:
            if entry in seen:
                raise ValidationError("an XArray runs in a circle")
            seen.add(entry)
            shift = prog.read_u8(entry - _XA_NODE_TAG + shift_offset)
            children = enumerate(words(prog, entry - _XA_NODE_TAG + slots, slot_count))
            pending += reversed([(number + (i << shift), child) for i, child in children if child])
        elif entry and not entry & 3:
            yield number, entry


def marked_slots(xarray: Object, mark: int, mark_shift: int) -> dict[int, tuple[int, bool]]:
    """Map each index in use, or marked, to its entry and whether it has ``XA_MARK_<mark>``.

    A NULL in an allocating XArray is stored as a zero entry, which is in use. For
    ``mark_shift``, see ``mark_shift_of``.
    """
    prog = xarray.prog_
    found: dict[int, tuple[int, bool]] = {}

    def visit(first: int, entry: int, marked: bool, above: int) -> None:
        if entry & 3 != _XA_NODE_TAG or entry <= _XA_LAST_INTERNAL:
            if entry:
                found[first] = (0 if entry & 3 == _XA_NODE_TAG else entry), marked
            return
        node = Object(prog, "struct xa_node *", entry - _XA_NODE_TAG)
        # One word for each mark. BTF flattens the array, so it is not indexed.
        shift, marks = node.shift.value_(), prog.read_word(node.marks.address_ + 8 * mark)
        if shift >= above:
            raise ValidationError("an XArray's levels are out of order")
        for i, child in enumerate(words(prog, node.slots.address_, len(node.slots))):
            visit(first + (i << shift), child, bool(marks >> i & 1), shift)

    # A lone entry at index 0 has no node, and its marks are among the flags.
    lone_mark = xarray.xa_flags.value_() >> (mark_shift + mark) & 1
    visit(0, xarray.xa_head.value_(), bool(lone_mark), 24)
    return found


def mark_shift_of(xarray: Object) -> int:
    """Return where marks begin among an XArray's flags, which is a macro.

    Give an allocating XArray with several entries. Its lowest mark says that it has a free slot.
    """
    marks = xarray.xa_flags.value_() >> _XA_PLAIN_FLAGS << _XA_PLAIN_FLAGS
    if not marks:
        raise ValidationError("an XArray has lost its flags")
    return int((marks & -marks).bit_length() - 1)
