"""The log of a kernel before 5.10, which the lab cannot boot."""

import struct

import pytest
from drgn import Architecture, Object, Platform, Program, TypeMember
from drgn.helpers import ValidationError

from rdmacore_pm.kernel.log import log_lines

START, RECORD = 0x1000, 24


def kernel(first, following):
    """Its buffer has three records of eight letters, and then the mark of its end."""
    prog = Program(Platform(Architecture.X86_64))
    sizes = {"ts_nsec": 8, "len": 2, "text_len": 2, "dict_len": 2, "facility": 1, "flags": 1}
    offsets = [0, 8, 10, 12, 14, 15]
    members = [
        TypeMember(prog.int_type("u", size, False), name, 8 * offset)
        for (name, size), offset in zip(sizes.items(), offsets, strict=True)
    ]
    record = prog.struct_type("printk_log", 16, [*members, TypeMember(members[-1].type, "level")])
    numbers = {"log_first_idx": first, "log_next_idx": following, "log_first_seq": 0, "LOG_CONT": 8}
    variables = {name: Object(prog, "unsigned int", value) for name, value in numbers.items()}
    variables["log_buf"] = Object(prog, "char *", START)
    prog.register_type_finder(
        "log", lambda _, kinds, name, file: record if name == record.tag else None, enable_index=0
    )
    prog.register_object_finder("log", lambda _, name, *rest: variables.get(name), enable_index=0)
    buffer = b"".join(struct.pack("<QHH4x8s", 0, RECORD, 8, b"record %d" % n) for n in range(3))
    buffer += bytes(16)
    prog.add_memory_segment(START, len(buffer), lambda _, size, at, __: buffer[at : at + size])
    return prog


def test_a_log_that_has_wrapped_is_read_oldest_first():
    lines = [line.partition("] ")[2] for line in log_lines(kernel(2 * RECORD, RECORD))]
    assert lines == ["record 2", "record 0"]


def test_a_log_whose_end_is_inside_a_record_is_damaged():
    with pytest.raises(ValidationError):
        list(log_lines(kernel(2 * RECORD, RECORD + 4)))
