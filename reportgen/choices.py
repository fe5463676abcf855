"""The values of the options that both the settings and a stored audit name."""

from typing import Literal

FamilyName = Literal["linear", "logistic", "poisson"]
Errors = Literal["classic", "hc3", "cluster", "hac"]
