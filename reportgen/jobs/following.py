"""A job's audit of a table or of one segment, with all that follows from its earlier runs."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from reportgen.api import Audit, Call
from reportgen.checks.base import Outcome, guarded
from reportgen.data.table import Column, Table
from reportgen.global_state import single_threaded_blas
from reportgen.jobs.changes import findings_of, measure_changes, with_changes
from reportgen.jobs.history import Earlier
from reportgen.jobs.watch.arrivals import Arrivals
from reportgen.jobs.watch.column_readings import kind_of
from reportgen.jobs.watch.memory import Memory, Night, Profile
from reportgen.jobs.watch.news import fault_changes, model_changes, warnings_of
from reportgen.jobs.watch.night import TonightsTable, started_from, watch
from reportgen.jobs.watch.profiles import model_options, profile_from_audit
from reportgen.model.prepare import with_categories
from reportgen.results import CheckResult, ColumnSummary
from reportgen.results.standing import faults

_LEAST_FILLED = 0.25  # of the baseline's share; an emptier predictor would cost most of the rows


@dataclass(frozen=True)
class Following:
    """One table's or segment's part in a run."""

    run: str
    earlier: Earlier | None
    arrivals: Arrivals
    places: int = 1

    @property
    def memory(self) -> Memory | None:
        """As tonight starts from it."""
        if (earlier := self.earlier) is None:
            return None
        last, chosen = earlier.last, earlier.new_baseline
        if chosen is None:
            return last.memory
        if chosen.memory:
            memory = started_from(chosen.memory.own, last.memory, chosen.memory.recent[-1])
        else:
            memory = started_from(profile_from_audit(chosen.audit, chosen.run), last.memory)
        if last.memory:
            return memory
        started = datetime.fromisoformat(last.audit.created)
        night = Night(run=last.run, started=started, baseline=chosen.run, total=last.audit.data.rows_read)
        return memory.model_copy(update={"usual_volumes": [night], "told": warnings_of(last.audit)})

    def as_the_baseline(self, call: Call) -> Call:
        """With its predictors, less those that tonight's table can't give, and with its labels read as labels."""
        baseline = memory.baseline if (memory := self.memory) else None
        if baseline is None or baseline.options != model_options(call.settings.changed()):
            return call
        usual = {column.name: column for column in (*baseline.columns, *baseline.resting)}
        wanted = [*baseline.model.predictors, *(column.name for column in baseline.resting)]
        columns = {name: _read_alike(column, usual.get(name)) for name, column in call.table.columns.items()}
        usable = [name for name in wanted if _is_usable(columns.get(name), usual.get(name), baseline)]
        return replace(call, table=replace(call.table, columns=columns), predictors=usable)

    def follow(self, call: Call, audit: Audit) -> tuple[Audit, Memory | None]:
        """The audit with its changes, and what the next run starts from. A crash here loses only the comparison."""
        before = memory = self.memory
        if before is None and faults(audit):  # no baseline is made of a run that failed in part
            return audit, None

        def compare() -> Outcome:
            nonlocal memory
            outcome, memory = self._compared(call, audit, before)
            return outcome

        with np.errstate(all="ignore"), single_threaded_blas():
            outcome = guarded(compare)
        return audit if outcome.result.status == "not_applicable" else with_changes(audit, outcome), memory

    def _compared(self, call: Call, audit: Audit, before: Memory | None) -> tuple[Outcome, Memory]:
        settings, last = call.settings, self.earlier.last.audit if self.earlier else None
        old, new = last and last.data.source, audit.data.source
        is_same_file = bool(old and new.sha256 and (old.sha256, old.sheet) == (new.sha256, new.sheet))
        source = TonightsTable(self.run, as_watched(call), self.arrivals, is_same_file, self.places)
        watched = watch(source, audit, before, settings)
        if last is None:
            return Outcome(CheckResult("not_applicable"), []), watched.memory.model_copy(
                update={"told": warnings_of(audit)}
            )
        told = watched.memory if watched.comparison else watched.memory.model_copy(update={"told": warnings_of(last)})
        of_the_model, memory = model_changes(audit, told, settings.mute)
        of_the_data = fault_changes(
            list(watched.comparison.standing.values()) if watched.comparison else [], memory.faults, settings.mute
        )
        changes = measure_changes(last, audit, watched.comparison, memory.faults, [*of_the_data, *of_the_model])
        return Outcome(CheckResult(measurement=changes), findings_of(memory.faults, settings)), memory


def as_watched(call: Call) -> Table:
    """Numbers that the options make labels are watched as labels."""
    table, settings = call.table, call.settings
    return with_categories(table, {table.column(name).name for name in (*settings.categorical, settings.by) if name})


def _read_alike(column: Column, usual: ColumnSummary | None) -> Column:
    """Labels such as 1, 2 and 3+ are read as numbers on a night that has no 3+."""
    if usual is None or column.kind != "numeric" or usual.kind != "categorical":
        return column
    labels = column.as_categorical()
    return labels if set(labels.levels) <= usual.levels.keys() else column


def _is_usable(column: Column | None, usual: ColumnSummary | None, baseline: Profile) -> bool:
    if column is None or usual is None:
        return False
    values = column.values[~column.missing]
    is_filled = len(values) > _LEAST_FILLED * (1 - usual.missing / baseline.rows) * len(column.values)
    is_alike = kind_of(usual) == ("categorical" if column.levels else column.kind) or bool(usual.levels)
    return is_filled and is_alike and bool((column.values != values[0]).any() if column.levels else np.ptp(values))
