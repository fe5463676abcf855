"""`reportgen explain`."""

import click

from reportgen.cli.exits import Exit, guarded
from reportgen.settings import require_finding_code


@click.command()
@click.argument("code", required=False)
@click.option("--lang", type=click.Choice(["en", "ko"]), default="en", help="Language.")
@guarded
def explain(code: str | None, lang: str) -> Exit:
    """Say what a finding means and what to do about it, or list the codes."""
    from reportgen.render.terminal import code_list, explanation

    if code is not None:
        require_finding_code(code)
    click.echo(explanation(code, lang) if code else code_list(lang))
    return Exit.DONE
