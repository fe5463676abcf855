"""Turn a table into a regression audit.

import reportgen

audit = reportgen.audit("houses.csv", target="price")
audit.save("report.pdf")
"""

import importlib
from typing import TYPE_CHECKING, Any

from reportgen.errors import ReportgenError
from reportgen.global_state import quiet_libraries
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.api import Audit, audit, load
    from reportgen.dataframe import read
    from reportgen.jobs.segments import SegmentedAudit, audit_by

__all__ = ["Audit", "ReportgenError", "SegmentedAudit", "__version__", "audit", "audit_by", "load", "read"]

_MODULES = {"SegmentedAudit": "jobs.segments", "audit_by": "jobs.segments", "read": "dataframe"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `reportgen --help` answers at once.
    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    with quiet_libraries():
        return getattr(importlib.import_module(f"reportgen.{_MODULES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
