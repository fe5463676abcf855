"""Whole commands, to be run as they are printed."""

from collections.abc import Mapping
from typing import Any

from reportgen.render.options import Interface, keywords, python_literal
from reportgen.render.shell import command_line
from reportgen.results import AuditRecord
from reportgen.settings import A_FRAME, command_words, options_in


def command(audit: AuditRecord, options: Mapping[str, Any], interface: Interface) -> str:
    """It is a Python call too where the command line can't express the run."""
    data = audit.data.source.location or audit.data.source.name
    variable = {"dataframe": "frame", "result": "result"}.get(audit.data.source.format)
    has_objects = variable or audit.model.estimator or options.get("test") == A_FRAME
    if interface == "python" or has_objects or "thresholds" in options:
        arguments = [
            variable or python_literal(data),
            keywords(options),
            *(["model=model"] if audit.model.estimator else []),
        ]
        return f"reportgen.{'audit_by' if 'by' in options else 'audit'}({', '.join(arguments)})"
    return command_line(["reportgen", "audit", data, *command_words(options)])


def with_this_look(options: Mapping[str, Any], audit: AuditRecord) -> dict[str, Any]:
    """A stored audit may be written again in another language, and the next report should follow it."""
    look = options_in("Report")
    own = {name: value for name, value in options.items() if name not in look or name in audit.options}
    return own | {name: value for name, value in audit.options.items() if name in look}
