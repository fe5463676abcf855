"""The bundle's script, which recomputes an audit's core numbers with statsmodels."""

from functools import cache

import jinja2

from reportgen.render.script.fitting import fitting_values
from reportgen.render.script.reading import reading_values
from reportgen.render.theme import BUILTIN_TEMPLATES
from reportgen.results import AuditRecord
from reportgen.results.private.withholding import for_output, is_private

_LONGEST_INLINE = 80


def reproduction_script(audit: AuditRecord) -> str:
    """Empty for the user's estimator, which no audit stores, and for a private audit, which goes without its data."""
    if audit.model.estimator or is_private(audit):
        return ""
    audit = for_output(audit)
    return family_template("predictions" if audit.model.predictions else audit.model.family).render(
        reading_values(audit) | fitting_values(audit)
    )


@cache
def family_template(family: str) -> jinja2.Template:
    """Always the built-in one: a script is run, so --templates has no say in it."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(BUILTIN_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["literal"] = _literal
    return environment.get_template(f"reproduce/{family}.py.j2")


def _literal(value: object) -> str:
    """A value as Python writes it, so that a user's text is only ever a string."""
    if len(repr(value)) > _LONGEST_INLINE:
        if isinstance(value, dict):
            return "{\n" + "".join(f"    {key!r}: {item!r},\n" for key, item in value.items()) + "}"
        if isinstance(value, list):
            return "[\n" + "".join(f"    {item!r},\n" for item in value) + "]"
    return repr(value)
