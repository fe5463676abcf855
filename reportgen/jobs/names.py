"""Users' names as names of files, on any system."""

import re
import sys
from collections.abc import Iterable

_LONGEST_NAME = 60
_LONGEST_SLUG = 40
_FOLDER_NAME = re.compile(r"\w([\w .-]*\w)?")
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?|index\.html", re.IGNORECASE)


def is_folder_name(name: str) -> bool:
    return bool(len(name) <= _LONGEST_NAME and _FOLDER_NAME.fullmatch(name) and not _RESERVED.fullmatch(name))


def slugs(names: Iterable[str]) -> dict[str, str]:
    """A part of a file name for each name. They differ even where case is ignored."""
    taken: set[str] = set()
    chosen, encoding = {}, sys.getfilesystemencoding()
    for name in names:
        stem = (
            re.sub(r"\W+", "-", name.encode(encoding, "replace").decode(encoding))[:_LONGEST_SLUG].strip("-")
            or "segment"
        )
        slug, number = stem, 1
        while slug.casefold() in taken:
            number += 1
            slug = f"{stem}-{number}"
        taken.add(slug.casefold())
        chosen[name] = slug
    return chosen
