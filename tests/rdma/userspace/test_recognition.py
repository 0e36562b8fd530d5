"""What the lab cannot provoke. Offsets are those of the libraries' own structs."""

import random
import struct
from contextlib import suppress

import pytest
from drgn import Architecture, FaultError
from msgspec.structs import replace

from rdmacore_pm.rdma.userspace.recognition import UnconfirmedError, UnreadableLibraryError
from tests.rdma.userspace.made_up import (
    CM_FD,
    END,
    FRAME,
    HEAP,
    STACK,
    SYMBOLS,
    UCM_FD,
    UNWIND,
    UVERBS_FD,
    Process,
)

OBJECT, CONTEXT, CHANNEL = HEAP, HEAP + 0x1000, HEAP + 0x2000
#: Where glibc 2.25 to 2.40 has the futex in a condition.
SIGNALS = 40
WAIT = "pthread_cond_wait"


@pytest.fixture
def process():
    return with_context(Process())


def with_context(process):
    process.put(CONTEXT + 264, UVERBS_FD)
    process.put(OBJECT, CONTEXT, CHANNEL)
    return process


def on_id(process, *functions, futex=OBJECT + 456 + SIGNALS):
    process.put(CHANNEL, CM_FD)
    return process.sleep([*functions, "serve", "main"], futex, [OBJECT, OBJECT + 504])


def on_cq(process, *functions):
    return process.sleep([*functions, "serve"], OBJECT + 72 + SIGNALS, [OBJECT, OBJECT + 32])


def write_request(process, completions, asynchronous):
    """Leave a write(2) command, as before the ioctl interface, in the second frame."""
    answer = STACK + FRAME + 32
    process.put(STACK + FRAME, *struct.unpack("<Q", struct.pack("<IHH", 20, 6, 2)), answer)
    process.put(answer, completions, asynchronous, form="I")


@pytest.mark.parametrize("architecture", [Architecture.X86_64, Architecture.AARCH64])
@pytest.mark.parametrize("word", [4, 32, 44], ids=["old glibc", "new glibc", "second group"])
def test_libibcm(architecture, word):
    process = with_context(Process(architecture))
    process.put(CHANNEL, CONTEXT, UCM_FD)
    process.put(OBJECT + 24, 7)
    stack = [WAIT, "ib_cm_destroy_id", "serve", "main"]
    seen = process.sleep(stack, OBJECT + 32 + word, [OBJECT, OBJECT + 80])
    assert (seen.call, seen.missing_call) == ("ib_cm_destroy_id", "ib_cm_ack_event")
    assert (seen.proven, seen.address, seen.acknowledged) == (True, OBJECT, [7])
    assert seen.uverbs_descriptor == UVERBS_FD
    assert [frame.function for frame in seen.frames] == stack


@pytest.mark.parametrize(
    ("architecture", "condition"), [(Architecture.X86_64, 96), (Architecture.AARCH64, 104)]
)
def test_work_queue(architecture, condition):
    process = with_context(Process(architecture))
    process.put(OBJECT + condition + 48, 2)
    futex = OBJECT + condition + SIGNALS
    seen = process.sleep([WAIT, "ibv_cmd_destroy_wq"], futex, [OBJECT, OBJECT + 56])
    assert (seen.call, seen.missing_call) == ("ibv_destroy_wq", "ibv_ack_async_event")
    assert (seen.proven, seen.acknowledged) == (True, [2])


@pytest.mark.parametrize(
    ("reported", "missing", "proven"),
    [
        ((6, 1), "ibv_ack_cq_events", True),
        ((5, 2), "ibv_ack_async_event", True),
        ((6, 2), "ibv_ack_cq_events", True),
        ((5, 1), "ibv_ack_cq_events", False),
        (None, "ibv_ack_cq_events", False),
    ],
)
def test_the_counters_of_a_cq_name_the_call(process, reported, missing, proven):
    process.put(OBJECT + 120, 5, 1, form="I")
    if reported:
        write_request(process, *reported)
    seen = on_cq(process, WAIT, "ibv_cmd_destroy_cq")
    assert (seen.missing_call, seen.proven) == (missing, proven)


def test_a_cq_with_no_channel_can_only_lack_an_asynchronous_acknowledgement(process):
    process.put(OBJECT + 8, 0)
    assert on_cq(process, WAIT, "ibv_cmd_destroy_cq").missing_call == "ibv_ack_async_event"


def test_a_stale_return_address_accuses_nobody_even_beside_a_lookalike(process):
    process.put(STACK + 16, process.inside("ibv_cmd_destroy_cq"))
    assert on_cq(process, WAIT) is None


def test_another_wait_of_the_library_is_left_alone(process):
    process.put(STACK + 16, process.inside("rdma_destroy_id"))
    assert on_id(process, WAIT, "rconnect", futex=HEAP + 0x3000) is None
    assert on_id(process, WAIT, "static_in_cm", "rconnect", futex=HEAP + 0x3000) is None


def test_a_lock_inside_the_call_is_no_missing_acknowledgement(process):
    assert on_id(process, "pthread_mutex_lock", "rdma_destroy_id", futex=OBJECT + 504) is None


@pytest.mark.parametrize("between", ["static_in_cm", "__interceptor_pthread_cond_wait"])
def test_a_frame_between_the_call_and_the_wait(process, between):
    seen = on_id(process, WAIT, between, "rdma_destroy_id")
    assert (seen.call, seen.proven) == ("rdma_destroy_id", True)


def test_after_a_tail_call_only_the_object_names_the_call(process):
    seen = on_id(process, WAIT, "static_in_cm")
    assert (seen.call, seen.proven) == ("rdma_destroy_id", False)


def test_an_object_of_another_layout_is_not_read(process):
    seen = on_id(process, WAIT, "rdma_destroy_id", futex=OBJECT + 600)
    assert (seen.call, seen.proven, seen.acknowledged) == ("rdma_destroy_id", False, None)


def test_without_unwind_tables_the_object_must_bear_the_address_out(process):
    process.uncached = range(UNWIND, END)
    seen = on_id(process, WAIT, "rdma_destroy_id")
    assert (seen.call, seen.proven) == ("rdma_destroy_id", False)
    assert [frame.reliable for frame in seen.frames] == [False]
    assert on_id(process, WAIT, "rdma_destroy_id", futex=OBJECT + 600) is None
    process.put(OBJECT + 8, CONTEXT)
    assert on_id(process, WAIT, "rdma_destroy_id") is None


def test_a_process_that_lost_a_page_can_be_accused_but_not_cleared(process):
    process.uncached, process.lost_a_page = range(UNWIND, END), True
    assert on_id(process, WAIT, "rdma_destroy_id").call == "rdma_destroy_id"
    with pytest.raises(ValueError, match="lost page"):
        on_id(process, WAIT, "rdma_destroy_id", futex=OBJECT + 600)


@pytest.mark.parametrize("uncached", [range(END), range(SYMBOLS, SYMBOLS + 1)])
def test_a_library_without_symbols_is_not_taken_for_innocent(process, uncached):
    process.uncached = uncached
    with pytest.raises(UnconfirmedError):
        on_id(process, WAIT, "rdma_destroy_id")
    with pytest.raises(UnreadableLibraryError):
        on_id(process, WAIT, "rdma_destroy_id", futex=OBJECT + 600)


def test_a_stranger_between_the_call_and_the_wait_neither_clears_nor_accuses(process):
    with pytest.raises(UnconfirmedError):
        on_id(process, WAIT, "serve", "rdma_destroy_id")


def test_a_library_under_another_name_is_known_by_its_object_and_its_call(process):
    process.files["copy.so"] = process.files["librdmacm.so.1.3"]
    found = process.code_at

    def renamed(address):
        code = found(address)
        return replace(code, name="copy.so") if code and "rdmacm" in code.name else code

    process.code_at = renamed
    seen = on_id(process, WAIT, "rdma_destroy_id")
    assert (seen.call, seen.proven) == ("rdma_destroy_id", True)
    assert on_id(process, WAIT, "rconnect") is None


def test_a_library_that_is_all_there_and_no_elf_file_is_damaged(process):
    process.files["librdmacm.so.1.3"][0] = 0
    with pytest.raises(ValueError, match="librdmacm"):
        on_id(process, WAIT, "rdma_destroy_id")


@pytest.mark.parametrize("seed", range(60))
def test_damaged_libraries_never_name_another_call(process, seed):
    chance = random.Random(seed)
    for file in process.files.values():
        for offset in chance.sample([n for n, byte in enumerate(file) if byte], 2):
            file[offset + chance.randrange(4)] = chance.randrange(256)
    with suppress(UnconfirmedError, UnreadableLibraryError, FaultError, ValueError):
        seen = on_id(process, WAIT, "rdma_destroy_id")
        assert seen is None or seen.call == "rdma_destroy_id"
