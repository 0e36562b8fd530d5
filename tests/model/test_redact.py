import re

import msgspec
import pytest

from rdmacore_pm.model.faults import LogEvent
from rdmacore_pm.model.inventory import Inventory
from rdmacore_pm.model.objects import CmId, Consumer, Endpoint
from rdmacore_pm.model.redact import redact
from rdmacore_pm.model.snapshot import Kernel, Snapshot, Source
from rdmacore_pm.model.waits import Upcoming
from tests.render.made_up import cma_hang, kernel_id, report, wait

TAG = re.compile(r"(?<=\d)\.[2-9b-z]{7}(?![a-z0-9])")


def source(name="vmcore", live=False):
    return Source(kind="vmcore", name=name, route="btf", live=live)


def masked(text, host=None, live=False, comm="app"):
    """Mask a log line, and drop the random tag."""
    snapshot = Snapshot(
        source=source(live=live),
        kernel=Kernel(host=host),
        waits=[wait(1, comm, "cma_remove_one")],
        timeline=[LogEvent(kind="oops", text=text)],
    )
    return TAG.sub("", redact(snapshot).timeline[0].text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10.0.0.1 10.0.0.2 10.0.1.1 10.0.0.1:4420", "net1.ip1 net1.ip2 net2.ip3 net1.ip1:4420"),
        ("10.0.0.1 ::ffff:10.0.0.1 010.000.000.001", "net1.ip1 net1.ip1 net1.ip1"),
        ("10.0.0.1 0000:0000:0000:0000:0000:ffff:0a00:0001", "net1.ip1 net1.ip1"),
        ("fd00::1 [FD00:0::1]:80 gid:fd00::2%ib0", "net1.ip1 [net1.ip1]:80 gid:net1.ip2%ib0"),
        ("fe80:0000:0000:0000:0002:c903:00a1:b2c3:4420", "net1.ip1:4420"),
        ("dgid=fe800000000000000002c90300a1b2c3,", "dgid=net1.ip1,"),
        ("12345-10.0.0.1@o2ib, 8.8.4.4.", "12345-net1.ip1@o2ib, net2.ip2."),
        ("server 2.6.12.5", "server net1.ip1"),
        ("0002:c903:00a1:b2c3 guid 0x0002c90300a1b2c3", "guid1 guid guid1"),
        ("00:02:c9:03:00:a1:b2:c3 0002:c903:00a1:b2c3", "guid1 guid1"),
        ("52:54:00:AB:cd:ef 52-54-00-ab-cd-ef enx525400abcdef", "mac1 mac1 enxmac1"),
        (":".join(["80", "00", "02", "08", "fe"] * 4), "mac1"),
        ('NQN "nqn.2014-08.com.acme:disk1", addr', 'NQN "nqn1", addr'),
        ("filer:/vol/home on filer, /vol/home/old", "host1:/export1 on host1, /export2"),
        ("nfs: server filer not responding", "nfs: server host1 not responding"),
        ("May  1 10:00:00 gpu17 kernel: gpu17 is up", "May  1 10:00:00 host1 kernel: host1 is up"),
        ("from db.acme.com, in db.acme.org.log", "from host1, in host2.log"),
    ],
)
def test_masks(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "2.6.12.5",
        "Not tainted 4.4.0.1 #1, firmware version: 10.16.1.2, libmlx5.so.1.24.44.0",
        "5.15.0-200.131.27.el9uek.x86_64 4.18.0-372.9.1.el8 5.14.21-150400.24.63-default",
        "mlx5_core 0000:03:00.0: at 10:00:00.123456, sd 0:0:0:0: [12345.678901]",
        "0.0.0.0 :: 127.0.0.1 ::1 ::ffff:127.0.0.1 localhost 00:00:00:00:00:00",
        "RIP: 0010:cma_remove_one.isra.0+0x1f/0x40 RSP: 0018:ffffc90000abcdef std::bad_alloc",
        "drivers/infiniband/core/cma.c:5301 id.route.addr.dev_addr.net https://git.kernel.org/x",
        "nqn.2014-08.org.nvmexpress.discovery",
        "lspci -d ::0207",
    ],
)
def test_leaves(text):
    assert masked(text) == text


def test_host_in_all_its_spellings():
    text = masked("node7.acme.example NODE7 node7_dmesg node70", host="node7.acme.example")
    assert text == "host1 host1 host1_dmesg node70"


def test_names_stay_where_they_equal_the_host():
    line = "10:00:00 {} kernel: task rdma:127 in rdma_destroy_id"
    assert masked(line.format("rdma"), host="rdma", comm="rdma") == line.format("host1")
    assert masked("n7-agent on n7", host="n7", comm="n7-agent") == "n7-agent on host1"
    assert masked("mlx5_probe+0x10/0x20", host="mlx5") == "mlx5_probe+0x10/0x20"


def test_kernel_addresses_only_when_live():
    kept = " dead000000000100 0xdead000000000122 ffffffffffffffff 0000000000000008"
    text = "ffff888012345678 0xffff888012345678 ffffffffc0a01234"
    assert masked(text + kept) == text + kept
    assert masked(text + kept, live=True) == "kaddr1 kaddr1 kaddr2" + kept


def test_typed_fields_at_any_depth():
    consumer = Consumer(kind="NFS mount", server="filer", export="/vol/secret", nqn="disks")
    cm_id = CmId(source=Endpoint(address="fd00::7", port=1), consumer=consumer)
    inventory = Inventory(
        source=source("n7-10.1.2.3.vmcore", live=True),
        kernel=Kernel(host="n7", release="10.1.2.3"),
        cm_ids=[cm_id],
        waiters=[wait(1, "10.1.2.3-manager", "nfs4_run_state_manager")],
        holders={"rxe0": [Upcoming(client="cma", certain=True, holders=[kernel_id(1)])]},
    )
    before = msgspec.json.encode(inventory)
    result = redact(inventory)
    assert msgspec.json.encode(inventory) == before
    assert result.kernel.release == "10.1.2.3"
    result.kernel.release = None
    text = TAG.sub("", msgspec.json.encode(result).decode())
    assert not re.search(r"filer|secret|disks|fd00|n7|10\.|192\.|ffff8880", text)
    assert re.search(r'"net\d.ip\d-manager"', text)


def test_saved_report_is_masked_once_and_its_keys_still_match():
    holder = kernel_id(1)
    holder.cm_id.consumer = Consumer(kind="NFS mount", server="filer", export="/vol/secret")
    hang = cma_hang([holder])
    hang.summary, hang.root.consumers = "filer is gone", [holder.cm_id.consumer.label]
    hang.ledgers[0].key = key = "cma:0xffff888012345678"
    hang.accused = {key: [0]}
    result = redact(report(hang, source=source(live=True)))
    assert result.redacted
    assert not re.search(b"filer|secret|ffff8880", msgspec.json.encode(result))
    assert list(result.findings[0].accused) == [result.findings[0].ledgers[0].key]
    assert redact(result) == result


def test_stand_ins_do_not_depend_on_the_value_or_collide():
    snapshot = Snapshot(source=source(), kernel=Kernel(host="n7"))
    assert len({redact(snapshot).kernel.host for _ in range(50)}) == 50
