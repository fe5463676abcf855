"""Turn a table into a regression audit."""

from reportgen.errors import ReportgenError
from reportgen.version import __version__

__all__ = ["ReportgenError", "__version__"]
