"""Command-line options, made from the fields of Settings."""

import os
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from reportgen.cli.exits import Exit, complain
from reportgen.cli.usage import typed_language, usage_mistake
from reportgen.errors import in_language
from reportgen.settings import Settings, flag_of

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class UserPath(click.Path):
    """A path that may start with ~, which the shells of Windows pass on as it is."""

    def __init__(self, path_type: type = Path) -> None:
        super().__init__(path_type=path_type)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)  # noqa: PTH111, Path's raises for ~draft.pdf


class GroupedCommand(click.Command):
    """Lists its options under the groups of Settings, and objects to them in the language of --lang."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lang = typed_language(args)  # first, since click uses the list up
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            with in_language(lang):
                if lang == "en" or (mistake := usage_mistake(error, ctx)) is None:
                    raise
                complain("Error", mistake)
            ctx.exit(Exit.BAD_INPUT)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = {option.name: option.metadata.get("group") for option in fields(Settings)}
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                sections.setdefault(groups.get(str(parameter.name)) or "Options", []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def _as_option(option: Field) -> Decorator:
    declared = next((part for part in get_args(option.type) if get_origin(option.type) is not Literal), option.type)
    kind = click.Choice(get_args(declared)) if get_origin(declared) is Literal else declared
    if option.metadata["metavar"] == "DIR":
        kind = UserPath(str)
    repeats = get_origin(option.type) is tuple
    default = f" Default: {option.default}." if option.default not in (None, ()) or option.type is int else ""
    text = option.metadata["help"] + (" Repeatable." if repeats else "" if kind is bool else default)
    flag = flag_of(option.name)
    if kind is bool:
        return click.option(flag, is_flag=True, help=text)
    return click.option(flag, type=kind, multiple=repeats, metavar=option.metadata["metavar"], help=text)


def settings_options(*groups: str) -> Decorator:
    """The options of some groups, or of all."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(fields(Settings)):
            if "group" in option.metadata and (not groups or option.metadata["group"] in groups):
                command = _as_option(option)(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user typed."""
    return {name: value for name, value in options.items() if value is not None and value != ()}


def output_option(required: bool, text: str) -> Decorator:
    formats = (
        "The extension picks the format: .pdf, .html, .json, .docx, .md or .zip. "
        "With -, the JSON goes to standard output. Repeatable."
    )
    return click.option(
        "-o", "--output", "outputs", type=UserPath(), multiple=True, required=required,
        metavar="FILE", help=f"{text} {formats}",
    )  # fmt: skip


def pool_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Where jobs or segments run."""
    workers = "How many jobs or segments run at once. Default: one for each core."
    scheduler = "Run jobs or segments on the Dask cluster at this address."
    command = click.option("--scheduler", metavar="ADDRESS", help=scheduler)(command)
    return click.option("--workers", type=click.IntRange(min=1), metavar="N", help=workers)(command)
