"""The `reportgen` program."""

import atexit
import gc
import os

import click

from reportgen.cli.accept import accept
from reportgen.cli.audit import audit, render
from reportgen.cli.explain import explain
from reportgen.cli.run import run
from reportgen.cli.schedule import schedule
from reportgen.cli.streams import prepare_streams
from reportgen.version import __version__


@click.group(
    commands=[audit, render, explain, run, accept, schedule], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="reportgen")
def cli() -> None:
    """Turn a table into a regression audit.

    \b
    reportgen audit houses.csv --target price
    """
    from reportgen.scratch import clear_abandoned

    clear_abandoned()


def main() -> None:
    prepare_streams()
    # Imports make a great many long-lived objects, and looking them over for garbage would only slow a short run.
    gc.set_threshold(1_000_000, 50, 100)
    # Nor need they be looked over on the way out, when the system takes all the memory back.
    atexit.register(gc.freeze)
    # The audit runs its own threads, and starting BLAS's would only take time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On Windows click would expand * and ${PASSWORD} in a formula, a query or a URL, which reports quote.
    cli(prog_name="reportgen", windows_expand_args=False)
