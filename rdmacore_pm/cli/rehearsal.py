"""Loading all that a report needs, while another process reads the dump."""

import os
from dataclasses import replace
from pathlib import Path

from rdmacore_pm.analysis import diagnose
from rdmacore_pm.cli.output import Output
from rdmacore_pm.model.base import Prose
from rdmacore_pm.model.snapshot import Kernel, Snapshot, Source
from rdmacore_pm.model.tasks import Frame, Task
from rdmacore_pm.model.waits import Wait


def rehearse(rules: list[Path], to: Output) -> None:
    """Report a made-up hang to nowhere, which imports and compiles what the real one will use."""
    task = Task(key=1, frames=[Frame(function="rehearsal")])
    snapshot = Snapshot(
        source=Source(kind="vmcore", name=Prose("rehearsal"), route="btf"),
        kernel=Kernel(),
        waits=[Wait(task=task, kind="refcount", evidence="pointer", stuck=True)],
    )
    replace(to, path=Path(os.devnull)).write_report(diagnose(snapshot, rules, to.redact))
