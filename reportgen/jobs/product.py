"""An audit with its reports as bytes, so that whichever process made them, the caller's alone writes them."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reportgen.api import Audit
from reportgen.render.outputs import Press


@dataclass(frozen=True)
class Product:
    audit: Audit
    files: dict[Path, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def produce(audit: Audit, paths: Sequence[Path]) -> Product:
    """The content of each path, and of any file that goes with one, such as Markdown's figures."""
    if not paths:
        return Product(audit)
    with tempfile.TemporaryDirectory(prefix="reportgen-") as scratch:
        stand_ins = {path.parent: Path(scratch, str(number)) for number, path in enumerate(paths)}
        for stand_in in stand_ins.values():
            stand_in.mkdir()
        with Press([stand_ins[path.parent] / path.name for path in paths], parallel=False) as press:
            warnings = audit.publish(press)
        files = {
            folder / file.relative_to(stand_in): file.read_bytes()
            for folder, stand_in in stand_ins.items()
            for file in stand_in.rglob("*")
            if file.is_file()
        }
    return Product(audit, files, warnings)


def beside(path: Path, slug: str) -> Path:
    """Where a segment's report goes, when the overview goes to `path`."""
    return path.with_stem(f"{path.stem}-{slug}")
