"""Reading a ``cm_id_private``."""

from collections.abc import Callable, Iterator
from functools import partial

from drgn import Object

from rdmacore_pm.kernel.gaps import holds
from rdmacore_pm.kernel.reading import enum_name
from rdmacore_pm.kernel.symbols import Variable
from rdmacore_pm.kernel.threads import Thread
from rdmacore_pm.kernel.trail import Trail
from rdmacore_pm.kernel.xarrays import table
from rdmacore_pm.model.base import kernel_address
from rdmacore_pm.model.objects import CmId
from rdmacore_pm.rdma.cma_ids import ids, is_id
from rdmacore_pm.rdma.consumers import consumer_of
from rdmacore_pm.rdma.survey import Survey

FILE = "infiniband/core/cm.c"
#: With these, ``context`` is the rdma_cm id on top.
CMA_HANDLERS = ("cma_ib_handler", "cma_sidr_rep_handler")
_CM = Variable("cm", "struct ib_cm", FILE, beside="ib_create_cm_id")


def connected_ids(survey: Survey) -> Iterator[tuple[Object, Callable[[], Trail]]]:
    """Yield each ``struct cm_id_private *`` in the table, and a function for the way to it."""
    cm = _CM.find(survey.prog)
    if cm is not None:
        type_ = survey.prog.type("struct cm_id_private *")
        step = Trail.of_variable(_CM).to("local_id_table").slot
        index = cm.local_id_table
        for number, address in table(index):
            yield Object(survey.prog, type_, address), partial(step, number, "cm_id_private", index)


def describe(survey: Survey, cm_id: Object, destroyer: Thread | None = None) -> CmId:
    """Describe the connection by the rdma_cm id on top of it, where there is one."""
    handler, context = survey.code(cm_id.id.cm_handler.value_()), cm_id.id.context.value_()
    if handler.function in CMA_HANDLERS and holds(lambda: is_id(survey.prog, context)):
        return ids(survey).describe(context, destroyer)
    return CmId(
        address=kernel_address(cm_id.value_()),
        device=survey.devices.name_at(cm_id.id.device),
        state=enum_name(cm_id.id.state, "IB_CM_"),
        handler=handler,
        consumer=consumer_of(survey, handler, context),
    )
