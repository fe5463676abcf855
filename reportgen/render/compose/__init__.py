"""An audit in one language, as a Document. Ordering, wording and rounding happen here, once."""

from reportgen.render.compose.charts import early_figures
from reportgen.render.compose.report import compose

__all__ = ["compose", "early_figures"]
