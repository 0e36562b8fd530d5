"""Following waits from task to task, and keeping the part of the graph that touches RDMA."""

from collections import defaultdict

from rdmacore_pm.model.graphs import edges_of, levels, linked_with
from rdmacore_pm.model.ledger import PROCESS_KINDS, Blocker
from rdmacore_pm.model.waits import Wait
from rdmacore_pm.rdma.removal import remover_of
from rdmacore_pm.rdma.survey import Survey
from rdmacore_pm.rdma.userspace import find_unacked_waits
from rdmacore_pm.rdma.waits import awake_waiters, wait_of


def follow_waits(survey: Survey) -> dict[int, Wait]:
    """Return, by key, the waits of all blocked tasks and of those that they wait for."""
    threads = survey.threads
    removers = {}
    for device in survey.devices:
        with survey.gaps.guard(f"the remover of {device.name}", "Its removal may go unnoticed."):
            if remover := remover_of(survey, device):
                removers[remover] = device.name
    by_pid = {thread.pid: thread for thread in threads.where(lambda thread: thread.pid)}
    waits: dict[int, Wait] = {}
    pending = [*removers, *threads.blocked, *awake_waiters(survey)]
    for thread in pending:
        with survey.gaps.guard("a blocked task", "What it waits for is unknown."):
            if thread.pid not in waits:
                wait = waits[thread.pid] = wait_of(survey, thread, removers.get(thread))
                ahead = (blocker.task for _, blocker in edges_of(wait, survey.ledgers))
                pending += [by_pid[key] for key in ahead if key in by_pid]
    waits |= {wait.task.key: wait for wait in find_unacked_waits(survey)}
    for key, task in survey.departed.items():
        waits[key] = Wait(task=task, kind="dead", evidence="pointer")
    _link_stuck_processes(survey, waits)
    return waits


def touching_rdma(survey: Survey, waits: dict[int, Wait]) -> list[Wait]:
    in_rdma = [key for key, wait in waits.items() if wait.site or wait.device or wait.stuck]
    return linked_with(in_rdma, waits, survey.ledgers)


def _link_stuck_processes(survey: Survey, waits: dict[int, Wait]) -> None:
    """A process cannot let go while one of its threads is stuck, so the chain goes on there."""
    stuck = defaultdict(list)
    for key, wait in waits.items():
        if wait.task.killable is False and (wait.stuck or wait.blockers):
            stuck[wait.task.tgid].append(Blocker(task=key, relation="is a thread that cannot exit"))
    for ledger in levels(waits.values(), survey.ledgers):
        for holder in ledger.holders:
            if holder.kind in PROCESS_KINDS and holder.process and not holder.blockers:
                holder.blockers = stuck.get(holder.process.pid, [])
