"""Options as the reader would type them: on the command line, or as keywords in Python."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from reportgen.render.shell import command_line
from reportgen.settings import A_FRAME, command_words, flag_of

Interface = Literal["command", "python"]


@dataclass(frozen=True)
class OptionSpelling:
    interface: Interface
    in_force: Mapping[str, Any]  # the audit's own options

    def name(self, option: str) -> str:
        return flag_of(option) if self.interface == "command" else f"{option}="

    def change(self, options: Mapping[str, Any]) -> str:
        """A repeated option adds to those in force, but a keyword replaces them, so its list must hold them all."""
        if self.interface == "command":
            return command_line(command_words(options))
        return keywords(
            {
                name: [*self.in_force.get(name, []), *value] if isinstance(value, list) else value
                for name, value in options.items()
            }
        )


def keywords(options: Mapping[str, Any]) -> str:
    written = {name: python_literal(value) for name, value in options.items()}
    written |= {"test": "test_frame"} if options.get("test") == A_FRAME else {}
    return ", ".join(f"{name}={value}" for name, value in written.items())


def python_literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(python_literal, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
