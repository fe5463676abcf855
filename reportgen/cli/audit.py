"""`reportgen audit` and `reportgen render`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reportgen.cli.exits import Exit, complain, guarded, speak
from reportgen.cli.options import GroupedCommand, UserPath, given, output_option, pool_options, settings_options
from reportgen.cli.progress import progress
from reportgen.settings import Settings

if TYPE_CHECKING:
    from reportgen.api import Audit
    from reportgen.results import CheckResult, ModelSummary

_STANDARD_OUTPUT = Path("-")
_STEPS = 26  # the checks, the three stages of advice, and writing; counting them would load the statistics


@click.command(cls=GroupedCommand)
@click.argument("data")
@output_option(False, "Where to write. Default: NAME-audit.pdf and NAME-audit.html.")
@settings_options()
@pool_options
@guarded
def audit(data: str, outputs: tuple[Path, ...], workers: int | None, scheduler: str | None, **options: Any) -> Exit:
    """Fit a regression to a table, check it, and write the report.

    DATA is a file (CSV, Excel, Parquet, SPSS, Stata and more), a database URL with --query, or - for standard input.
    """
    from reportgen.api import default_outputs
    from reportgen.data.identity import input_file
    from reportgen.render.outputs import check_outputs

    settings = Settings(**given(options))
    paths = _files_among(outputs) if outputs else default_outputs(data)
    templates = Path(settings.templates) if settings.templates else None
    check_outputs(paths, [input_file(data), input_file(settings.test)], templates)
    if settings.by:
        from reportgen.jobs.pool import Pool
        from reportgen.jobs.segments import write_segments
        from reportgen.scratch import libraries_in_scratch

        with libraries_in_scratch():  # the overview is laid out in this process
            rendered = write_segments(data, settings, paths, Pool(workers, scheduler))
        result, paths, warnings = rendered.audit, list(rendered.files), rendered.warnings
    else:
        result, warnings = _audit_and_write(data, settings, paths, templates)
    _print_summary(result, paths, warnings, outputs)
    return outcome(result, settings)


def _audit_and_write(
    data: str, settings: Settings, paths: list[Path], templates: Path | None
) -> tuple["Audit", list[str]]:
    """The audit and its warnings. Each check's figures are drawn while later checks run."""
    from reportgen.api import Call
    from reportgen.render.renderer import Renderer

    with Renderer(paths, parallel=True) as renderer:
        from reportgen.render.compose import early_figures
        from reportgen.render.wording import Wording

        wording = Wording(settings.lang)
        with progress(_STEPS, wording.line("progress.reading")) as step:

            def observe(check: str, result: "CheckResult", model: "ModelSummary") -> None:
                step(wording.line("progress.checking"))
                is_final = renderer.needs_document and not settings.private  # private figures are made at the end
                for figure in early_figures(check, result, model, wording) if is_final else ():
                    renderer.draw_early(figure, templates)

            result = Call.of(data, settings).examine(observe)
            result.check_outputs(paths)  # only now is it known what came through a pipe
            step(wording.line("progress.writing"))
            rendering = result.render_with(renderer)
            rendering.write()
    return result, rendering.warnings


def outcome(result: "Audit", settings: Settings) -> Exit:
    from reportgen.results.standing import faults, reaches_gate

    if click.get_current_context().params["debug"]:
        click.echo("".join(check.traceback for check in result.checks.values()), err=True, nl=False)
    for fault in faults(result):
        complain("Error", fault)
    return Exit.FAULT if faults(result) else Exit.FINDINGS if reaches_gate(result, settings.fail_on) else Exit.DONE


def _files_among(outputs: tuple[Path, ...]) -> list[Path]:
    return [path for path in outputs if path != _STANDARD_OUTPUT]


def _print_summary(result: "Audit", paths: list[Path], warnings: list[str], outputs: tuple[Path, ...]) -> None:
    """Where the JSON takes standard output, the summary goes to standard error."""
    from reportgen.render.terminal import summary
    from reportgen.results.storage import to_json

    if _STANDARD_OUTPUT in outputs:
        click.echo(to_json(result).encode(), nl=False)
    click.echo(summary(result, paths), err=_STANDARD_OUTPUT in outputs)
    for message in warnings:
        complain("Warning", message)


@click.command(cls=GroupedCommand)
@click.argument("audit_json", metavar="AUDIT.json", type=UserPath())
@output_option(True, "Where to write.")
@settings_options("Report")
@guarded
def render(audit_json: Path, outputs: tuple[Path, ...], **options: Any) -> Exit:
    """Write the report of a stored audit again, perhaps in another language or format."""
    from reportgen.api import load
    from reportgen.data.identity import input_file
    from reportgen.render.outputs import check_outputs
    from reportgen.render.renderer import Renderer

    paths, templates = _files_among(outputs), Path(options["templates"]) if options["templates"] else None
    check_outputs(paths, [input_file(str(audit_json))], templates)
    with Renderer(paths, parallel=True) as renderer:
        result = load(audit_json).restyled(**given(options))
        speak(result.options.get("lang"))
        result.check_outputs(paths, alone=True)
        rendering = result.render_with(renderer, alone=True)
        rendering.write()
    _print_summary(result, paths, rendering.warnings, outputs)
    return Exit.DONE
