"""Writing a file whole or not at all."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Write beside the file and rename. A link is followed, so that it still points at the result."""
    target = path.resolve()
    # Not tempfile, whose files only their owner may read.
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
