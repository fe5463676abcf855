"""What changed since the last run of a scheduled job."""

from collections.abc import Iterator

from reportgen.render.compose.context import Context
from reportgen.render.document import Block


def changes_summary(context: Context) -> Iterator[Block]:
    yield from ()


def changes_section(context: Context) -> Iterator[Block]:
    yield from ()
