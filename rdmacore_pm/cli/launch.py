"""The program's entry. It imports the rest itself, as that is most of a short run."""

import gc


def main() -> None:
    # A run makes many long-lived objects and few cycles, so collecting often only costs time.
    gc.set_threshold(100_000)
    try:
        from rdmacore_pm.cli.app import run

        run()
    except KeyboardInterrupt:
        raise SystemExit(130) from None  # As typer does, once it is loaded.
    finally:
        gc.freeze()  # Spares the last collection, at exit, which is a seventh of a small run.
