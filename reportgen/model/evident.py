"""The time order and the groups that a table shows, though no option names them."""

import re
from collections.abc import Set
from dataclasses import replace

import numpy as np

from reportgen.data.roles import FEWEST_GROUPS, REPEATING_SHARE, is_group_code, is_unit_of, may_name_groups, period_rank
from reportgen.data.table import Column, Table
from reportgen.model.spec.terms import Formula
from reportgen.model.structure import Roles, RowStructure, is_unique, paired, ranks

_MOST_BLANK = 0.05
_FEWEST_TIMES = 10
_FEWEST_TIMES_IN_A_PANEL = 4
_MOST_UNIT_PREDICTORS = 5
_MOST_GROUPINGS = 12
_REGULAR_SHARE = 0.7  # of the steps between times, which are of one length
_YEARS = (1500, 2100)


def with_evident_structure(roles: Roles, table: Table, formula: Formula) -> Roles:
    """`table` holds the rows in use."""
    free = [c for name, c in table.columns.items() if name not in formula.target.columns]
    modelled = set(formula.predictors)
    unused = [c for c in free if c.name not in modelled and c.name not in roles.placing and _is_filled(c)]
    groups = [c.name for c in unused if _is_grouping(c, table, formula)][:_MOST_GROUPINGS]
    possible = [c.name for c in unused if c.kind == "numeric" and c.name not in groups and may_name_groups(c)]
    roles = replace(roles, evident_groups=tuple(groups), possible_groups=tuple(possible[:_MOST_GROUPINGS]))
    if roles.time:
        return replace(roles, finer_time=None) if roles.finer_time in formula.target.columns else roles
    table = replace(table, columns={column.name: column for column in free})
    for column in sorted((c for c in free if _is_period(c) and c.name != roles.group), key=_coarseness):
        timed = replace(roles, evident_time=column.name, finer_time=finer_time(column, table))
        if _is_time_order(RowStructure(table, timed), column, column.name in modelled):
            return timed
    return roles


def first_period(table: Table, taken: Set[str]) -> str | None:
    """A column of dates, or failing that of years."""
    free = (c for name, c in table.columns.items() if name not in taken)
    dated = [c for c in free if (c.kind == "date" or (c.kind == "numeric" and _are_years(c))) and _is_period(c)]
    return min(dated, key=lambda column: column.kind != "date").name if dated else None


def finer_time(time: Column, table: Table) -> str | None:
    """The column that orders the rows of one time, as the month does those of a year."""
    periods = sorted((c for c in table.columns.values() if _is_period(c) and not c.missing.any()), key=_coarseness)
    return next((c.name for c in periods if _coarseness(c) > _coarseness(time) and _subdivides(c, time)), None)


def sorts_by_time(column: Column) -> bool:
    """Labels sort by time only when they share one shape that leads with its largest unit, as 2024Q1 does."""
    if column.kind in ("numeric", "date"):
        return True
    shapes = {re.sub(r"\d", "0", level) for level in column.levels}
    return len(shapes) == 1 and bool(re.fullmatch(r"[^0]*(0{4}.*|0+[^0]*)", shapes.pop()))


def _is_filled(column: Column) -> bool:
    return bool(column.missing.mean() <= _MOST_BLANK)


def _is_grouping(column: Column, table: Table, formula: Formula) -> bool:
    if column.kind != "numeric":
        return column.kind != "date" and _repeats(column)
    if is_group_code(column, table, formula.target.columns[0]) or (_are_years(column) and _repeats(column)):
        return True
    numeric = [table.columns[name] for name in formula.predictors if table.columns[name].kind == "numeric"]
    return any(is_unit_of(column, predictor) for predictor in numeric[:_MOST_UNIT_PREDICTORS])


def _repeats(column: Column) -> bool:
    return FEWEST_GROUPS <= len(np.unique(column.values)) <= REPEATING_SHARE * len(column.values)


def _are_years(column: Column) -> bool:
    named = period_rank(column.name) is not None
    return bool(named and _YEARS[0] <= np.nanmin(column.values) and np.nanmax(column.values) <= _YEARS[1])


def _is_period(column: Column) -> bool:
    if column.kind != "date" and period_rank(column.name) is None:
        return False
    if column.kind != "numeric" or _are_years(column):
        known = column.values[~column.missing]
        return _is_filled(column) and sorts_by_time(column) and bool((known != known[0]).any())
    # A measured duration may be called time too, but it is not evenly spaced, nor does it rise with every row.
    values = column.values[~column.missing]
    if not (_is_filled(column) and (steps := np.diff(np.unique(values))).size):
        return False
    is_regular = np.isclose(steps, np.median(steps), rtol=0.15).mean() >= _REGULAR_SHARE
    return bool(is_regular or (np.diff(values) > 0).all())


def _coarseness(column: Column) -> tuple[int, int]:
    """Dates come first, the one with most values leading, and then years, months and days."""
    rank = -1 if column.kind == "date" else period_rank(column.name) or 0
    return rank, -len(np.unique(column.values))


def _subdivides(finer: Column, column: Column) -> bool:
    own = ranks(column)
    return not is_unique(own) and is_unique(paired(own, ranks(finer)))


def _is_time_order(structure: RowStructure, column: Column, is_predictor: bool) -> bool:
    """Where many rows share a number such as "hour" or a modelled year, it describes them and does not order them."""
    times = len(np.unique(structure.moment))
    if times < _FEWEST_TIMES:
        return times >= _FEWEST_TIMES_IN_A_PANEL and not is_unique(structure.moment) and bool(structure.series)
    if column.kind != "numeric" or is_unique(structure.moment) or structure.series:
        return True
    return not is_predictor and bool((np.diff(structure.moment) >= 0).all())
