"""Waits that end only when the device answers: drains, firmware commands and UMR requests."""

from drgn import Object, Program

from rdmacore_pm.kernel.reading import enum_name, has_member
from rdmacore_pm.kernel.stacks import mention, pointers_on_stack
from rdmacore_pm.kernel.threads import Thread
from rdmacore_pm.model.activities import HARDWARE_WAITS
from rdmacore_pm.model.base import Prose, kernel_address
from rdmacore_pm.model.ledger import Blocker
from rdmacore_pm.model.name_table import NameTable
from rdmacore_pm.model.objects import Field, KernelObject
from rdmacore_pm.model.waits import Wait
from rdmacore_pm.rdma.adapters import core_device
from rdmacore_pm.rdma.survey import Survey, once

POLLING = "the polling of completions"
_WAITS = NameTable(HARDWARE_WAITS)


def pollers_of(survey: Survey, cq: Object) -> list[Blocker]:
    """Return who keeps a ``struct ib_cq *`` from being polled. If nobody, it is the device."""
    if has_member(cq, "poll_ctx") and enum_name(cq.poll_ctx, "").endswith("WORKQUEUE"):
        return survey.workqueues.blockers_of(cq.work.address_of_(), POLLING)
    return []


def as_drain(survey: Survey, thread: Thread, wait: Wait) -> bool:
    sleep = survey.sleeps.of(thread)
    if not sleep or sleep.primitive != "completion" or _WAITS.get(sleep.caller) != "drain":
        return False
    _describe_drain(survey, thread, wait)
    return True


def as_awake_drain(survey: Survey, thread: Thread, wait: Wait) -> bool:
    """Recognise a drain that polls for itself, between two of its sleeps."""
    if not may_poll_a_drain(thread):
        return False
    _describe_drain(survey, thread, wait)
    if not wait.stuck:  # Any other drain is awake because it is over.
        wait.kind, wait.target, wait.blockers = "running", None, []
    return wait.stuck


def may_poll_a_drain(thread: Thread) -> bool:
    in_turn = thread.inside("schedule_timeout", "ib_process_cq_direct", "__ib_process_cq")
    return in_turn and "drain" in map(_WAITS.get, thread.functions)


def _describe_drain(survey: Survey, thread: Thread, wait: Wait) -> None:
    devices = survey.devices.by_address

    def is_queue_pair(prog: Program, address: int) -> bool:
        candidate = Object(prog, "struct ib_qp *", address)
        return bool(candidate.real_qp == candidate and candidate.device.value_() in devices)

    wait.kind, wait.evidence = "drain", "stack"
    for hit in pointers_on_stack(thread, "queue pairs", is_queue_pair)[:1]:
        qp = Object(survey.prog, "struct ib_qp *", hit.value)
        receives = any(name.endswith(("_rq", "_srq")) for name in thread.functions)
        cq = (qp.recv_cq if receives else qp.send_cq).read_()
        polling = enum_name(cq.poll_ctx, "IB_POLL_")
        # One that polls for itself wakes ten times a second, however long it has waited.
        wait.stuck = polling == "DIRECT"
        wait.device = survey.devices.name_at(qp.device)
        wait.target = KernelObject(
            type="ib_qp",
            name=f"{'receive' if receives else 'send'} queue of QP {qp.qp_num.value_()}",
            address=kernel_address(hit.value),
            fields=[Field(name="poll_ctx", value=Prose(polling))],
        )
        wait.blockers = pollers_of(survey, cq)


def as_command(survey: Survey, thread: Thread, wait: Wait) -> bool:
    """Recognise a command that RDMA code has given the device."""
    # A drain gives a command of its own first, so the innermost function decides.
    kind = next(filter(None, map(_WAITS.get, thread.functions)), None)
    if wait.site is None or kind is None or kind == "drain":
        return False
    wait.kind, wait.evidence = kind, "stack"
    if wait.device is None and (hit := mention(thread, _handles(survey))):
        wait.device = _handles(survey)[hit.value]
    return True


@once
def _handles(survey: Survey) -> dict[int, str]:
    """Map the pointers by which code refers to a device to its name."""
    handles = {device.address: device.name for device in survey.devices}
    for device in survey.devices:
        with survey.gaps.guard(f"the adapter of {device.name}", "It is unnamed.", matters=False):
            if core := core_device(device.device, device.provider):
                handles.setdefault(core.value_(), device.name)
    return handles
