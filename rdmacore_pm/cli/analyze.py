"""``rdmacore-pm analyze``."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rdmacore_pm.cli.options import (
    DebuginfoOption,
    ExitCodeOption,
    FormatOption,
    NoRedactOption,
    OutputOption,
    RulesOption,
)
from rdmacore_pm.cli.output import Output, exit_status, progress, tell
from rdmacore_pm.cli.running import LiveOption, QemuOption, running_kernel

if TYPE_CHECKING:
    from rdmacore_pm.model.report import Report

SourcesArgument = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="SOURCE",
        readable=False,
        show_default=False,
        help="A vmcore or its directory, an evidence core, a log (- for stdin) or a JSON report.",
    ),
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "--jobs", "-j", min=1, metavar="N", help="Sources at once. Default: the CPUs, up to 8."
    ),
]


def analyze(
    sources: SourcesArgument = None,
    live: LiveOption = False,
    qemu: QemuOption = None,
    debuginfo: DebuginfoOption = None,
    rules: RulesOption = None,
    format: FormatOption = None,
    output: OutputOption = None,
    no_redact: NoRedactOption = False,
    exit_code: ExitCodeOption = False,
    jobs: JobsOption = None,
) -> None:
    """Diagnose a dump, a log or a running kernel. Several sources give an index.

    \b
    Examples:
      rdmacore-pm analyze /var/crash/vmcore
      rdmacore-pm analyze vmcore -o report.html
      dmesg | rdmacore-pm analyze - --format markdown
      sudo rdmacore-pm analyze --live
      rdmacore-pm analyze nodes/*.json -o index.html
    """
    sources, debuginfo, rules = sources or [], debuginfo or [], rules or []
    kernel = running_kernel(bool(sources), live, qemu, debuginfo)
    destination = Output.choose(format, output, no_redact, [*sources, *debuginfo, *rules])
    if kernel:
        from rdmacore_pm import api

        with progress("sampling the running kernel"):
            report = api.analyze(kernel, rules=rules, redact=destination.redact)
        destination.write_report(report)
        status = exit_status([report])
    elif len(sources) > 1:
        status = _analyze_many(sources, debuginfo, rules, jobs, destination)
    else:
        status = _analyze_one(sources[0], debuginfo, rules, destination)
    if exit_code:
        raise typer.Exit(status)


def _analyze_one(source: Path, debuginfo: list[Path], rules: list[Path], to: Output) -> int:
    from rdmacore_pm import analysis
    from rdmacore_pm.sources.identify import identify

    if identify(source)[0] in ("dump", "evidence"):
        report = _analyze_memory(source, debuginfo, rules, to)
    else:
        with progress(f"analysing {source}"):
            report = analysis.analyze(source, rules=rules, redact=to.redact)
    to.write_report(report)
    return exit_status([report])


def _analyze_memory(source: Path, debuginfo: list[Path], rules: list[Path], to: Output) -> "Report":
    from rdmacore_pm import analysis
    from rdmacore_pm.cli.child import in_child
    from rdmacore_pm.cli.rehearsal import rehearse

    gather = partial(analysis.gather, debuginfo=debuginfo)
    with in_child(gather, source) as snapshot, progress(f"analysing {source}"):
        rehearse(rules, to)
        return analysis.diagnose(snapshot(), rules, to.redact)


def _analyze_many(
    sources: list[Path], debuginfo: list[Path], rules: list[Path], jobs: int | None, to: Output
) -> int:
    from rdmacore_pm.batch import analyze_many
    from rdmacore_pm.render.index_story import tell_index

    with progress(f"analysing {len(sources)} sources"):
        index = analyze_many(
            sources, debuginfo=debuginfo, rules=rules, redact=to.redact, jobs=jobs, on_error=tell
        )
    to.write_story(index, partial(tell_index, index))
    reports = [entry.report for entry in index.sources if entry.report]
    if len(reports) < len(sources):
        raise typer.Exit(2)
    return exit_status(reports)
