"""The field size limits of csv and clevercsv, which belong to the whole process and so to the caller's threads too."""

import csv
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

MAX_FIELD_CHARACTERS = 10_000_000


class _LongFields:
    """The first reader to come in raises csv's limit, and the last to leave puts it back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._readers = self._callers_limit = self._raised_limit = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._readers:
                self._callers_limit = csv.field_size_limit()
                self._raised_limit = max(self._callers_limit, MAX_FIELD_CHARACTERS)
                csv.field_size_limit(self._raised_limit)
            self._readers += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._readers -= 1
            if not self._readers and csv.field_size_limit() == self._raised_limit:  # else the caller has set another
                csv.field_size_limit(self._callers_limit)


long_fields = _LongFields()
_sniffing = threading.Lock()


@contextmanager
def sole_sniffer() -> Iterator[Any]:
    """A sniffer sets clevercsv's limit to suit its sample, and doesn't put it back after an error or out of turn."""
    import clevercsv

    with _sniffing:
        callers_limit = clevercsv.field_size_limit()
        try:
            yield clevercsv.Sniffer()
        finally:
            clevercsv.field_size_limit(callers_limit)
