"""The parts of a model formula, and how each is spelt for a reader and for the command line."""

import ast
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from reportgen.results.model import Form

_BARE_NAME = re.compile(r"[^\W\d][\w.]*")


def quoted(column: str) -> str:
    """A column's name as a formula needs it."""
    if _BARE_NAME.fullmatch(column):
        return column
    return "`" + column.replace("\\", "\\\\").replace("`", "\\`") + "`"


@dataclass(frozen=True)
class Factor:
    """A column, or an expression of columns. The names in `tree` are the columns' own."""

    name: str
    spelling: str
    columns: tuple[str, ...]
    form: Form
    tree: ast.expr = field(compare=False, repr=False)
    degree: int = 1
    raw: bool = False  # poly(): plain powers in place of orthogonal ones

    @classmethod
    def of(cls, column: str) -> Self:
        return cls(column, quoted(column), (column,), "plain", ast.Name(column))

    @classmethod
    def category(cls, column: str) -> Self:
        return cls(f"C({column})", f"C({quoted(column)})", (column,), "category", ast.Name(column))

    @property
    def power(self) -> float:
        """k for I(... ** k), and otherwise 1."""
        match self.tree:
            case ast.Call(args=[ast.BinOp(op=ast.Pow(), right=ast.Constant(value=int() | float() as exponent))]):
                return exponent
        return 1


@dataclass(frozen=True)
class Term:
    """One factor, or the interaction of several."""

    factors: tuple[Factor, ...]

    @cached_property
    def name(self) -> str:
        return ":".join(factor.name for factor in self.factors)

    @cached_property
    def spelling(self) -> str:
        return ":".join(factor.spelling for factor in self.factors)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for factor in self.factors for column in factor.columns))

    def contains(self, other: "Term") -> bool:
        """Whether `other` is marginal to this term, as a is to a:b."""
        return len(self.factors) > len(other.factors) and set(other.factors) <= set(self.factors)

    def rests_on(self, other: "Term") -> bool:
        """Whether a model with this term should keep `other`: a part of an interaction, or a lower power."""
        if len(self.factors) > 1 or len(other.factors) > 1:
            return self.contains(other)
        return self.columns == other.columns and self.factors[0].power > other.factors[0].power


@dataclass(frozen=True)
class Formula:
    target: Factor
    terms: tuple[Term, ...]
    intercept: bool = True

    @classmethod
    def additive(cls, target: Factor, columns: list[str]) -> Self:
        return cls(target, tuple(Term((Factor.of(column),)) for column in columns))

    @cached_property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(column for term in self.terms for column in term.columns))

    @cached_property
    def factors(self) -> list[Factor]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term.factors))

    @property
    def name(self) -> str:
        return self._written(self.target.name, [term.name for term in self.terms])

    @cached_property
    def spelling(self) -> str:
        return self._written(self.target.spelling, [term.spelling for term in self.terms])

    def _written(self, target: str, terms: list[str]) -> str:
        return f"{target} ~ {' + '.join(terms if self.intercept else [*terms, '0']) or '1'}"

    def without(self, columns: set[str]) -> Self:
        return replace(self, terms=tuple(term for term in self.terms if columns.isdisjoint(term.columns)))
