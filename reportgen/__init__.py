"""Turn a table into a regression audit.

import reportgen

audit = reportgen.audit("houses.csv", target="price")
audit.save("report.pdf")
"""

from typing import TYPE_CHECKING, Any

from reportgen.errors import ReportgenError
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.api import Audit, audit, load

__all__ = ["Audit", "ReportgenError", "__version__", "audit", "load"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `reportgen --help` answers at once.
    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    from reportgen import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
