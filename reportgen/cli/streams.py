"""Standard output and error, made so that neither an old code page nor a reader that has gone can spoil a run."""

import codecs
import errno
import io
import sys
from typing import Any, TextIO

_SPELL_OUT = "reportgen-spell-out"
_IN_ASCII = {
    "−": "-", "–": "-", "×": "x", "±": "+/-", "→": "->", "·": "*", "²": "^2", "∞": "inf", "β": "beta", "χ": "chi",
    "°": " deg", "▲": "!", "✕": "x", "…": "...", "‘": "'", "’": "'", "“": '"', "”": '"', "\u00a0": " ",
}  # fmt: skip
_READER_GONE = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


def prepare_streams() -> None:
    codecs.register_error(_SPELL_OUT, _spelt_out)
    sys.stdout, sys.stderr = _prepared(sys.stdout), _prepared(sys.stderr)


def _prepared(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    stream.reconfigure(errors=_SPELL_OUT)
    if stream.isatty() or stream not in (sys.__stdout__, sys.__stderr__):
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(pipe, stream.encoding, _SPELL_OUT, line_buffering=True)


def _spelt_out(error: UnicodeError) -> tuple[str, int]:
    """What the encoding lacks: a symbol in ASCII, so that a minus is still a minus, and anything else as its escape."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_IN_ASCII.get(character) or ascii(character)[1:-1] for character in lacking), error.end


class _Pipe(io.FileIO):
    """Drops what nobody reads any more, as after `| head`. The command still finishes, with its own exit code."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in _READER_GONE:
                raise
            return len(data)
