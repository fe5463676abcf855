"""`reportgen explain`."""

import click

from reportgen.cli.exits import Exit, guarded
from reportgen.errors import Phrase, ReportgenError, suggestion
from reportgen.settings import FINDING_CODES


@click.command()
@click.argument("code", required=False)
@click.option("--lang", type=click.Choice(["en", "ko"]), default="en", help="Language.")
@guarded
def explain(code: str | None, lang: str) -> Exit:
    """Say what a finding means and what to do about it, or list the codes."""
    from reportgen.render.terminal import code_list, explanation

    if code is not None and code not in FINDING_CODES:
        offer = suggestion(code, FINDING_CODES) or Phrase("explain-lists-them")
        raise ReportgenError("no-such-finding", name=code, offer=offer)
    click.echo(explanation(code, lang) if code else code_list(lang))
    return Exit.DONE
