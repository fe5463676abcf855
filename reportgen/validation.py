"""pydantic's objections, as phrases that can be worded in either language."""

from collections.abc import Mapping
from typing import Any

from reportgen.errors import Phrase


def objection(details: Mapping[str, Any]) -> Phrase:
    """One of a ValidationError's `errors()`, as a sentence. A rare kind keeps pydantic's English."""
    context = details.get("ctx", {})
    match details["type"]:
        case "int_type" | "int_parsing" | "int_from_float":
            return Phrase("expected-integer")
        case "float_type" | "float_parsing" | "finite_number":
            return Phrase("expected-number")
        case "bool_type" | "bool_parsing":
            return Phrase("expected-boolean")
        case "string_type":
            return Phrase("expected-text")
        case "list_type" | "tuple_type":
            return Phrase("expected-list")
        case "dict_type" | "dataclass_type":
            return Phrase("expected-dictionary")
        case "literal_error" if " or " in context["expected"]:
            others, _, last = context["expected"].rpartition(" or ")
            return Phrase("expected-choice", others=others, last=last)
        case "greater_than":
            return Phrase("expected-above", limit=context["gt"])
        case "greater_than_equal":
            return Phrase("expected-at-least", limit=context["ge"])
        case "less_than_equal":
            return Phrase("expected-at-most", limit=context["le"])
        case "missing":
            return Phrase("value-required")
        case "value_error" if isinstance(reason := next(iter(context["error"].args), None), Phrase):
            return reason
    return Phrase("invalid-value", detail=details["msg"])
