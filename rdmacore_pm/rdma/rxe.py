"""Soft-RoCE: packets hold the queue pair that they belong to, and received ones its device."""

from collections.abc import Iterator

from drgn import Object, cast, container_of

from rdmacore_pm.kernel.reading import counter, has_member, text
from rdmacore_pm.kernel.threads import Thread
from rdmacore_pm.kernel.xarrays import table
from rdmacore_pm.model.base import Prose
from rdmacore_pm.model.ledger import Holder, Ledger
from rdmacore_pm.rdma.book import Book, Counted
from rdmacore_pm.rdma.devices import IbDevice
from rdmacore_pm.rdma.survey import Survey


def _packets(count: int, detail: str) -> Iterator[Holder]:
    if count > 0:
        yield Holder(kind="packet", name="rdma_rxe", references=count, detail=Prose(detail))


def _received(qp: Object) -> Iterator[Holder]:
    count = qp.req_pkts.qlen.value_() + qp.resp_pkts.qlen.value_()
    yield from _packets(count, f"received on QP {qp.ibqp.qp_num.value_()}, and not yet handled")


def received_packets(survey: Survey, device: IbDevice) -> Iterator[Holder]:
    pool = container_of(device.device, "struct rxe_dev", "ib_dev").qp_pool
    if has_member(pool, "tree"):  # Until v5.11, when a queued packet did not yet hold its device.
        return
    for _, address in table(pool.xa):
        element = Object(survey.prog, "struct rxe_pool_elem *", address)
        yield from _received(cast("struct rxe_qp *", element.obj))


def _device_of(survey: Survey, element: Object, waiter: Thread) -> IbDevice | None:
    return survey.devices.by_address.get(element.pool.rxe.ib_dev.address_)


def _account(survey: Survey, element: Object, waiter: Thread) -> Ledger:
    kind, device = (
        text(element.pool.name),
        survey.devices.name_at(element.pool.rxe.ib_dev.address_of_()),
    )
    book = Book(
        survey, element, "ref_cnt", f"soft-RoCE {kind.upper()} {element.index.value_()}", device
    )

    def packets() -> Iterator[Holder]:
        qp = cast("struct rxe_qp *", element.obj)
        yield from _packets(counter(qp.skb_out), "sent, and still in the network stack")
        yield from _received(qp)

    if kind == "qp":
        book.search("its packets", packets())
    return book.close(exhaustive=False)


RXE_OBJECT = Counted("rxe_pool_elem", None, "complete", ("__rxe_cleanup",), _device_of, _account)
