"""One module for each kind of target. Code elsewhere asks a family for the property that it needs, never its name."""

from reportgen.model.families.base import Family
from reportgen.model.families.linear import Linear
from reportgen.model.families.logistic import Logistic
from reportgen.model.families.poisson import Poisson

__all__ = ["FAMILIES", "Family", "default_family"]

FAMILIES: dict[str, Family] = {family.name: family for family in (Linear(), Logistic(), Poisson())}


def default_family(two_outcomes: bool, has_exposure: bool) -> Family:
    return FAMILIES["poisson" if has_exposure else "logistic" if two_outcomes else "linear"]
