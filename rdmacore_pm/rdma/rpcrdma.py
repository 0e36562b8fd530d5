"""``rpcrdma_device``: since v6.11, NFS waits for each of its transports on a device."""

from collections.abc import Iterator

from drgn import Object, container_of

from rdmacore_pm.kernel.gaps import holds
from rdmacore_pm.kernel.threads import Thread
from rdmacore_pm.kernel.xarrays import table
from rdmacore_pm.model.ledger import Holder, Ledger
from rdmacore_pm.rdma.book import Book, Counted
from rdmacore_pm.rdma.cma import find_what_delays, id_holder
from rdmacore_pm.rdma.cma_ids import is_id
from rdmacore_pm.rdma.devices import IbDevice
from rdmacore_pm.rdma.survey import Survey

#: By callback: the struct that embeds the notification, that member, and the member with the id.
_TRANSPORTS = {
    "rpcrdma_ep_removal_done": ("rpcrdma_ep", "re_rn", "re_id"),
    "svc_rdma_xprt_done": ("svcxprt_rdma", "sc_rn", "sc_cm_id"),
}


def _device_of(survey: Survey, subject: Object, waiter: Thread) -> IbDevice | None:
    return survey.devices.with_client_data("rpcrdma", subject)


def _account(survey: Survey, subject: Object, waiter: Thread) -> Ledger:
    device = _device_of(survey, subject, waiter)
    slot = device and device.attachment("rpcrdma")
    assert device and slot
    book = Book(survey, subject, "rd_kref", f"NFS transports on {device.name}", device.name)

    def transports() -> Iterator[Holder]:
        for _, address in table(subject.rd_xa):
            notification = Object(survey.prog, "struct rpcrdma_notification *", address)
            callback = survey.code(notification.rn_done.value_()).function or ""
            tag, link, id_member = _TRANSPORTS[callback]
            cm_id = container_of(notification, f"struct {tag}", link).member_(id_member).value_()
            # An entry that outlived its transport is left as the remainder.
            if holds(lambda: is_id(survey.prog, cm_id)):  # noqa: B023
                yield id_holder(survey, cm_id, slot.trail)

    book.search("the transports that asked to be told", transports())
    find_what_delays(survey, book.ledger, waiter)
    return book.close(exhaustive=True)


RPCRDMA_DEVICE = Counted(
    "rpcrdma_device",
    None,
    "rd_done",
    ("rpcrdma_remove_one",),
    _device_of,
    _account,
)
