"""Exit codes, and errors as sentences."""

import functools
import sys
import traceback
from collections.abc import Callable
from enum import IntEnum
from typing import Any

import click

from reportgen.errors import OutputError, ReportgenError


class Exit(IntEnum):
    DONE = 0
    FINDINGS = 1
    BAD_INPUT = 2
    FAULT = 3


def exit_code_for(error: BaseException) -> Exit:
    return Exit.BAD_INPUT if isinstance(error, ReportgenError) and not isinstance(error, OutputError) else Exit.FAULT


def complain(label: str, message: str) -> None:
    from reportgen.render.terminal import harmless

    click.echo(f"{label}: {harmless(message)}", err=True)


def guarded(command: Callable[..., Exit]) -> Callable[..., Any]:
    """Adds --debug to a command, and exits with its code or with that of its error."""

    @click.option("--debug", is_flag=True, help="Show the traceback of an error.")
    @functools.wraps(command)
    def run(debug: bool, **arguments: Any) -> None:
        try:
            code = command(**arguments)
        except click.ClickException:
            raise
        except (Exception, KeyboardInterrupt) as error:
            if debug:
                traceback.print_exc()
            if isinstance(error, ReportgenError):
                complain("Error", str(error))
            elif isinstance(error, KeyboardInterrupt | MemoryError):
                complain("Error", "Interrupted." if isinstance(error, KeyboardInterrupt) else "Ran out of memory.")
            else:
                complain("Error", f"reportgen failed: {type(error).__name__}: {error}. --debug shows where.")
            code = exit_code_for(error)
        sys.exit(code)

    return run
