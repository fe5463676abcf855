"""Exit codes, and errors as sentences."""

import functools
import sys
import traceback
from collections.abc import Callable
from enum import IntEnum
from typing import Any, Literal

import click

from reportgen.errors import OutputError, Phrase, ReportgenError, in_language


class Exit(IntEnum):
    DONE = 0
    FINDINGS = 1
    BAD_INPUT = 2
    FAULT = 3


def exit_code_for(error: BaseException) -> Exit:
    return Exit.BAD_INPUT if isinstance(error, ReportgenError) and not isinstance(error, OutputError) else Exit.FAULT


def speak(lang: object) -> None:
    """Sets the language of errors and their labels until the command has ended, and its last error is printed."""
    click.get_current_context().with_resource(in_language(lang))


def complain(kind: Literal["Error", "Warning", "Note"], message: str | Phrase) -> None:
    from reportgen.render.terminal import harmless

    with in_language(message.lang if isinstance(message, Phrase) else None):
        label = {"Error": Phrase("label-error"), "Warning": Phrase("label-warning"), "Note": Phrase("label-note")}[kind]
        click.echo(f"{label}: {harmless(str(message))}", err=True)


def _explained(error: BaseException) -> Phrase:
    if isinstance(error, ReportgenError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return Phrase("command-interrupted")
    if isinstance(error, MemoryError):
        return Phrase("command-out-of-memory")
    return Phrase("command-crashed", kind=type(error).__name__, detail=error)


def guarded(command: Callable[..., Exit]) -> Callable[..., Any]:
    """Adds --debug to a command, and exits with its code or with that of its error."""

    @click.option("--debug", is_flag=True, help="Show the traceback of an error.")
    @functools.wraps(command)
    def run(debug: bool, **arguments: Any) -> None:
        speak(arguments.get("lang"))
        try:
            code = command(**arguments)
        except click.ClickException:
            raise
        except (Exception, KeyboardInterrupt) as error:
            if debug:
                traceback.print_exc()
            complain("Error", _explained(error))
            code = exit_code_for(error)
        sys.exit(code)

    return run
