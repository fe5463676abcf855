"""diff() in a formula: the change in a column, or in an expression of columns, since the time before.

Each call becomes a column of the table, under the call's own spelling, before the formula is read.
"""

import re
from dataclasses import replace

import numpy as np

from reportgen.data.table import Column, Table
from reportgen.errors import ReportgenError
from reportgen.model.spec.coding import factor_values
from reportgen.model.spec.expressions import as_python
from reportgen.model.spec.formula import parse_expression
from reportgen.model.spec.terms import Factor, quoted
from reportgen.model.structure import Roles, RowStructure, is_unique, paired
from reportgen.results import Note

_NAME = r"`(?:[^`\\]|\\.)+`"
_FLAT = rf"(?:{_NAME}|[^()`])"
_CALL = re.compile(rf"{_NAME}|(?<![\w.])diff\(((?:{_FLAT}|\((?:{_FLAT}|\({_FLAT}*\))*\))+)\)")

Changes = dict[str, Factor]  # by the name of each new column, what it is the change in


def named_changes(formula: str, table: Table) -> tuple[str, Changes]:
    """The formula with a column's name in place of each call."""
    changes: Changes = {}

    def swap(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0]
        factor = parse_expression(match[1], table)
        name = f"diff({factor.name})"
        changes[name] = factor
        return quoted(name)

    return _CALL.sub(swap, formula), changes


def as_calls(formula: str, changes: Changes) -> str:
    """The reverse of `named_changes`."""
    calls = {quoted(name): f"diff({factor.spelling})" for name, factor in changes.items()}
    return re.sub(_NAME, lambda match: calls.get(match[0], match[0]), formula)


def change_notes(changes: Changes, roles: Roles) -> list[Note]:
    """What the report and its script need to know of each."""
    order = list(filter(None, (roles.time, roles.finer_time)))
    return [
        Note("changes", {"name": name, "columns": list(f.columns), "expression": as_python(f, {}), "order": order})
        for name, f in changes.items()
    ]


def with_changes(table: Table, changes: Changes, roles: Roles) -> Table:
    """A change is blank in the first row of a series, and in or after a row that has a blank."""
    if not changes:
        return table
    if not roles.time:
        raise ReportgenError("diff-needs-time")
    placing = filter(None, (*roles.placing, roles.finer_time))
    placed = np.flatnonzero(~np.any([table.column(name).missing for name in placing], axis=0))
    structure = RowStructure(table.take(placed), roles)
    moment, group = structure.moment, structure.group
    if not is_unique(moment if group is None else paired(group, moment)):
        raise ReportgenError("diff-times-repeat", name=roles.time)
    order, series = structure.succession(roles.group, moment, seed=0)
    follows = series[1:] == series[:-1]
    later, earlier = placed[order[1:][follows]], placed[order[:-1][follows]]

    def change_in(factor: Factor) -> np.ndarray:
        known = np.flatnonzero(~np.any([table.column(name).missing for name in factor.columns], axis=0))
        values, change = np.full((2, len(table)), np.nan)
        values[known] = factor_values(factor, table.take(known))
        change[later] = values[later] - values[earlier]
        return change

    columns = {name: Column(name, "numeric", change_in(factor), is_change=True) for name, factor in changes.items()}
    return replace(table, columns=table.columns | columns)
