"""The command line: parse, call, and choose the exit code."""

from reportgen.cli.app import main

__all__ = ["main"]
