"""click's commonest objections to a command line, which it words only in English."""

from itertools import pairwise

import click

from reportgen.errors import LANGUAGES, Phrase, suggestion


def typed_language(args: list[str]) -> str:
    """The --lang of a command line that may not parse."""
    typed = [word.partition("=")[2] or after for word, after in pairwise([*args, ""]) if word.split("=")[0] == "--lang"]
    return typed[-1] if typed and typed[-1] in LANGUAGES else "en"


def usage_mistake(error: click.UsageError, ctx: click.Context) -> Phrase | None:
    if isinstance(error, click.NoSuchOption):
        flags = [flag for parameter in ctx.command.get_params(ctx) for flag in parameter.opts if flag.startswith("--")]
        return Phrase("usage-option-unknown", name=error.option_name, offer=suggestion(error.option_name, flags))
    if not isinstance(error, click.BadParameter) or error.param is None:
        return None
    name = error.param.get_error_hint(ctx)
    if isinstance(error, click.MissingParameter):
        return Phrase("usage-missing", name=name)
    problem = _expected(error.param.type)
    return Phrase("usage-value-invalid", name=name, problem=problem) if problem else None


def _expected(kind: click.ParamType) -> Phrase | None:
    if isinstance(kind, click.Choice):
        *others, last = map(repr, kind.choices)
        return Phrase("expected-choice", others=others, last=last)
    if isinstance(kind, click.IntRange) and kind.min is not None and kind.max is None:
        return Phrase("expected-at-least", limit=kind.min)
    if kind is click.INT:
        return Phrase("expected-integer")
    return Phrase("expected-number") if kind is click.FLOAT else None
