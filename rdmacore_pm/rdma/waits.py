"""Working out what one task waits for. It is told by the object, since tail calls erase frames."""

import re
from collections.abc import Callable

from rdmacore_pm.kernel.gaps import holds
from rdmacore_pm.kernel.reading import container, struct_has, text
from rdmacore_pm.kernel.threads import PF_WQ_WORKER, Thread
from rdmacore_pm.model.activities import HARDWARE_WAITS, trigger_of
from rdmacore_pm.model.base import kernel_address
from rdmacore_pm.model.objects import KernelObject
from rdmacore_pm.model.waits import Wait
from rdmacore_pm.rdma import (
    cm,
    cma,
    device,
    hardware,
    iwcm,
    locks,
    mad,
    multicast,
    netdev,
    rdma_id,
    restrack,
    rpcrdma,
    rxe,
    sa_client,
    ucma,
    uverbs,
)
from rdmacore_pm.rdma.book import Counted, counted_wait
from rdmacore_pm.rdma.lock_names import static_name
from rdmacore_pm.rdma.survey import Survey

#: To add a counted object, write its module and name it here. Those without sites go last.
COUNTED: tuple[Counted, ...] = (
    cm.CM_ID,
    rdma_id.RDMA_ID,
    ucma.UCMA_CONTEXT,
    cma.CMA_DEVICE,
    uverbs.UVERBS_DEVICE,
    device.DEVICE,
    device.CLIENT,
    mad.MAD_AGENT,
    multicast.MULTICAST_PORT,
    multicast.MULTICAST_MEMBER,
    iwcm.IWARP_ID,
    rpcrdma.RPCRDMA_DEVICE,
    rxe.RXE_OBJECT,
    restrack.RESTRACK_ENTRY,
    sa_client.SA_CLIENT,
)

# A wait that is not known to be a teardown's is stuck only after this many seconds.
_PATIENCE_IN_TEARDOWN = 1
_PATIENCE_IN_CORE = 5
#: A consumer's own code also sleeps for reasons that have nothing to do with RDMA.
_PATIENCE_IN_CONSUMER = 120
_TEARDOWN = re.compile(
    r"destroy|unregister|remove|dealloc|dereg|free|close|cleanup|disconnect|drain"
)
#: A sound removal passes through these, as it does through waits for the hardware.
_GRACE_PERIOD = re.compile(r"_*(synchronize_\w+|s?rcu_barrier\w*|wait_rcu_gp)")


def wait_of(survey: Survey, thread: Thread, removing: str | None = None) -> Wait:
    """``removing`` is the device that this task removes."""
    task = thread.describe()
    wait = Wait(
        task=task,
        kind="dead" if thread.exited else "running" if thread.state == "R" else "sleep",
        evidence="pointer",
        site=thread.site,
        device=removing,
        trigger=trigger_of(thread.functions),
    )
    if thread.flags & PF_WQ_WORKER and (worker := survey.workqueues.busy.get(thread.address)):
        task.workqueue = survey.gaps.detail("a workqueue's name", lambda: worker.queue_name)
    if wait.kind == "dead":
        oopses = (fault.task for fault in survey.faults if fault.kind == "oops" and fault.task)
        task.frames = next((died.frames for died in oopses if died.pid == thread.pid), [])
    for recognise in {"sleep": _KINDS, "running": _POLLING_KINDS}.get(wait.kind, ()):
        with survey.gaps.guard(f"the wait of pid {thread.pid}", "It was not followed."):
            if recognise(survey, thread, wait):
                break
    if not thread.exited and thread.state != "R":
        wait.stuck = wait.stuck or _is_overdue(thread, wait, removing is not None)
    return wait


def awake_waiters(survey: Survey) -> list[Thread]:
    """Return the tasks that may be polling, and caught between two sleeps."""
    sites = (*netdev.SITES, *cm.CM_ID.sites)
    return survey.threads.where(
        lambda t: t.state == "R" and (t.inside(*sites) or hardware.may_poll_a_drain(t))
    )


def _is_overdue(thread: Thread, wait: Wait, is_remover: bool) -> bool:
    roles = {frame.role for frame in thread.frames if frame.role}
    if is_remover:
        # A callback that polls never sleeps for long, so any other sleep of a remover counts.
        passing = wait.kind in HARDWARE_WAITS or any(map(_GRACE_PERIOD.fullmatch, thread.functions))
        patience = _PATIENCE_IN_TEARDOWN if passing else 0
    elif not roles or thread.state != "D":
        return False
    elif roles == {"consumer"}:
        patience = (
            _PATIENCE_IN_TEARDOWN
            if wait.blockers and _tears_down(thread)
            else _PATIENCE_IN_CONSUMER
        )
    else:
        patience = (
            _PATIENCE_IN_TEARDOWN if wait.blockers or _tears_down(thread) else _PATIENCE_IN_CORE
        )
    # Where the time is unknown, the sleep is not known to be short.
    return thread.asleep_seconds is None or thread.asleep_seconds >= patience


def _tears_down(thread: Thread) -> bool:
    return any(frame.role and _TEARDOWN.search(frame.function) for frame in thread.frames)


def _as_counted(survey: Survey, thread: Thread, wait: Wait) -> bool:
    prog, sleep = survey.prog, survey.sleeps.of(thread)
    if wait.site is None or sleep is None or sleep.primitive != "completion":
        return False
    for counted in COUNTED:
        if counted.sites and not thread.inside(*counted.sites):
            continue
        if not struct_has(prog, counted.tag, counted.completion, counted.file):
            if sleep.caller in counted.sites:
                raise LookupError(f"there is no struct {counted.tag} with {counted.completion}")
            continue
        type_ = prog.type(f"struct {counted.tag}", counted.file)
        subject = container(prog, type_, counted.completion, sleep.address)
        if holds(lambda: counted.recognise(survey, subject, thread)):  # noqa: B023
            wait.kind, wait.stuck = "refcount", True  # Even if its ledger cannot be read.
            counted_wait(wait, counted.account(survey, subject, thread))
            return True
    if any(sleep.caller in counted.sites for counted in COUNTED):
        raise ValueError(f"what {sleep.caller} waits for is damaged, or of no known type")
    return False


def _as_flush(survey: Survey, thread: Thread, wait: Wait) -> bool:
    sleep = survey.sleeps.of(thread)
    if sleep is None or sleep.primitive != "completion":
        return False
    if barrier := survey.workqueues.barrier_target(sleep.on):
        function, wait.blockers = barrier
        wait.kind = "flush_work"
        wait.target = KernelObject(
            type="work_struct", name=survey.code(function).function or "a work item"
        )
    elif "flush_workqueue" in sleep.caller and (flush := survey.workqueues.flushed_queue(sleep.on)):
        queue, wait.blockers = flush
        wait.kind = "flush_workqueue"
        address = kernel_address(queue.value_())
        wait.target = KernelObject(type="workqueue_struct", name=text(queue.name), address=address)
    return wait.target is not None


def _as_named_completion(survey: Survey, thread: Thread, wait: Wait) -> bool:
    sleep = survey.sleeps.of(thread)
    if sleep and (name := static_name(survey, sleep.address)):
        address = kernel_address(sleep.address)
        wait.target = KernelObject(type="completion", name=name.label, address=address)
    return True


#: Each fills in the wait and returns True if it is of its kind.
_KINDS: tuple[Callable[[Survey, Thread, Wait], bool], ...] = (
    locks.as_lock_wait,
    _as_flush,
    hardware.as_drain,
    _as_counted,
    locks.as_srcu_wait,
    hardware.as_command,
    netdev.as_netdev_wait,
    iwcm.as_reply_wait,
    _as_named_completion,
)
_POLLING_KINDS = (netdev.as_netdev_wait, cm.as_awake_wait, hardware.as_awake_drain)
