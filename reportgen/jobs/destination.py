"""One notification URL, through Apprise: sending to it, and telling which of its recipients were reached."""

import hashlib
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import apprise
from apprise.attachment.memory import AttachMemory
from apprise.plugins.email import NotifyEmail

from reportgen.data.database_url import MASK, VARIABLE, DatabaseUrl
from reportgen.errors import Phrase, ReportgenError
from reportgen.jobs.message_text import Room, without_pings

_SECONDS = 60
_SHORTEST_SECRET = 4
_HASH_ROUNDS = 100_000


class Destination:
    """A message bears its `mark` once every recipient has had it, and until then a longer mark for each that has."""

    def __init__(self, position: int, written: str, salt: str) -> None:
        for name in VARIABLE.findall(written):
            if not os.environ.get(name):
                raise ReportgenError("notify-variable-unset", name=name)
        self._url, self._salt = DatabaseUrl.parse(written, has_addresses=True), salt
        # Apprise masks passwords and tokens here, and lists addresses such as cc= in an order that varies.
        masked = self._new_service().url(privacy=True)
        parts = " ".join(sorted(re.split("[,/?&=]", unquote(masked))))
        # If the list is edited while messages wait, one may be sent twice, but none is lost.
        self.mark = f"{position}:{_digest(parts, salt)}"
        self._mark_of_first_release = f"{position}-{zlib.crc32(masked.encode()):08x}"
        self._connect()
        self.takes_files = bool(self._service.attachment_support)

    def current(self, mark: str) -> str:
        """A stored mark as it would be written now."""
        return self.mark if mark == self._mark_of_first_release else mark

    def owns(self, mark: str) -> bool:
        return mark.partition("/")[0] == self.mark

    def holds(self, title: str, body: str) -> bool:
        """Whether one message has room for all of this."""
        return Room(self._service).holds(*self._inert(title, body))

    def send(
        self, title: str, body: str, is_failure: bool, had: frozenset[str], pdf: tuple[str, bytes] | None = None
    ) -> tuple[frozenset[str], ReportgenError | None]:
        """To the recipients whose marks are not in `had`. Returns the marks that the text has now earned."""
        service = self._service
        title, body = Room(service).fitted(*self._inert(title, body))
        receipts = _Receipts(service, lambda key: bool(had) and self._mark_of(key) in had)
        result = apprise.Apprise(service).notify(
            title=title,
            body=body,
            body_format=apprise.NotifyFormat.TEXT,
            notify_type=apprise.NotifyType.FAILURE if is_failure else apprise.NotifyType.WARNING,
            # As bytes, since Apprise expands variables in a path.
            attach=AttachMemory(pdf[1], pdf[0], "application/pdf") if pdf else None,
            timeout=_SECONDS,
        )
        if result:
            return frozenset([self.mark]), None
        if result.status == apprise.AppriseResultStatus.TIMEOUT:
            self._connect()  # the call goes on in a thread, whose receipts must not be taken for the next one's
        reasons = dict.fromkeys(_without_secrets(entry.message, self._url) for entry in result.logs())
        detail = " ".join(reasons) or Phrase("no-reason-given")
        error = ReportgenError("service-refused", service=str(service.service_name), detail=detail)
        return had.union(map(self._mark_of, receipts.reached())), error

    def _new_service(self) -> Any:
        if (service := apprise.Apprise.instantiate(self._url.expanded)) is None:
            raise ReportgenError("notify-url-unusable")
        return service

    def _connect(self) -> None:
        self._service = self._new_service()
        if isinstance(self._service, NotifyEmail):
            _address_copies_apart(self._service)

    def _mark_of(self, recipient: str) -> str:
        return f"{self.mark}/{_digest(recipient, self._salt)}"

    def _inert(self, title: str, body: str) -> tuple[str, str]:
        is_mail = isinstance(self._service, NotifyEmail)
        return (title, body) if is_mail else (without_pings(title), without_pings(body))


class _Receipts:
    """A service asks `is_delivered` before each recipient, and calls `mark_delivered` after it.

    Apprise remembers the answers only between the retries of one call. This carries them from one run to the next.
    """

    def __init__(self, service: Any, had: Callable[[str], bool]) -> None:
        self._service, self._had = service, had
        self._tried: Counter[str] = Counter()
        self._taken: Counter[str] = Counter()
        service.is_delivered, service.mark_delivered = self._is_delivered, self._mark_delivered

    def reached(self) -> list[str]:
        """Of a message that is split, a recipient must have taken every piece."""
        is_split = self._service.overflow_mode == apprise.OverflowMode.SPLIT
        return [key for key, taken in list(self._taken.items()) if not is_split or taken >= self._tried[key]]

    def _is_delivered(self, key: object, per_message: bool = False) -> bool:
        if type(self._service).is_delivered(self._service, key, per_message):
            return True
        self._tried[repr(key)] += 1
        return self._is_lasting(key) and self._had(repr(key))

    def _mark_delivered(self, key: object, per_message: bool = False) -> None:
        type(self._service).mark_delivered(self._service, key, per_message)
        if self._is_lasting(key):
            self._taken[repr(key)] += 1

    @staticmethod
    def _is_lasting(key: object) -> bool:
        """Apprise's own key for a whole piece is a bare object, which means nothing in another process."""
        return type(key) is not object


def _address_copies_apart(mail: Any) -> None:
    """Apprise puts cc and bcc in every recipient's envelope, and calls it undelivered if any one address is refused."""
    if mail.cc - mail.bcc:
        mail.headers.setdefault("Cc", ", ".join(sorted(mail.cc - mail.bcc)))
    copies = (mail.cc | mail.bcc) - {address for _, address in mail.targets}
    mail.targets += [(mail.names.get(address, False), address) for address in sorted(copies)]
    mail.cc, mail.bcc = set(), set()


@lru_cache(1024)
def _digest(text: str, salt: str) -> str:
    """A webhook's path or a topic's name is a secret that Apprise doesn't mask, so this is one-way, slow and short."""
    return hashlib.pbkdf2_hmac("sha256", ascii(text).encode(), ascii(salt).encode(), _HASH_ROUNDS, 4).hex()


def _without_secrets(text: str, url: DatabaseUrl) -> str:
    """A token can be any part of a service's URL, even the host."""
    parts = re.split(r"[/:@?&=,]", url.expanded.partition("://")[2])
    text = url.scrub(text)
    for part in sorted({*parts, *map(unquote, parts)}, key=len, reverse=True):
        text = text.replace(part, MASK) if len(part) >= _SHORTEST_SECRET else text
    return text
