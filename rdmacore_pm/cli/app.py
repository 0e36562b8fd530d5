"""The command line. Command modules import heavy libraries only when they run."""

import typer

from rdmacore_pm.cli import analyze, demo, extract, rules, show, watch
from rdmacore_pm.cli.output import tell
from rdmacore_pm.model.errors import InputError

app = typer.Typer(
    help="Name who holds the reference behind a Linux RDMA hang.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(analyze.analyze)
app.command()(demo.demo)
app.command()(show.show)
app.command()(extract.extract)
app.command()(watch.watch)
app.add_typer(rules.app, name="rules")


def run() -> None:
    try:
        app()
    except InputError as error:
        tell(str(error))
        raise SystemExit(2) from None
