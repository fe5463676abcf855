"""The change of Settings that adopts a remedy."""

from dataclasses import replace

from reportgen.model.rows import BLANK, usable_rows
from reportgen.model.spec.terms import Factor, Formula, Term, quoted
from reportgen.results.measurements.advice import SettingsChange
from reportgen.settings import command_words
from reportgen.study import Study

_WORTH_A_DOT = 6
_FEW_DROPS = 3


def change_to(formula: Formula, study: Study) -> SettingsChange:
    """The shortest change that turns the study's model into `formula`."""
    assert study.inputs
    current, columns = study.spec.formula, study.inputs.summary.columns
    keep_blanks = True if not study.settings.formula and any(BLANK in column.levels for column in columns) else None
    spellings = (
        [formula.spelling, _with_dot(formula, study)] if len(formula.terms) > _WORTH_A_DOT else [formula.spelling]
    )
    choices = [SettingsChange(formula=spelling, keep_blanks=keep_blanks) for spelling in spellings]

    remaining = set(formula.predictors)
    gone = [name for name in current.predictors if name not in remaining]
    # Dropping a gappy column could let an emptier one in, which was never tried.
    others_wait = any(column.reason and column.reason.code == "too-many-blanks" for column in columns)
    if current.without(set(gone)) == formula and not others_wait:
        if len(gone) <= _FEW_DROPS:
            return SettingsChange(drop=gone)
        choices.insert(0, SettingsChange(drop=gone))
    return min(choices, key=lambda change: len(" ".join(command_words(change.as_dict()))))


def _with_dot(formula: Formula, study: Study) -> str:
    """As every column, less some and plus other terms."""
    assert study.inputs
    in_dot = [
        column.name
        for column in study.inputs.summary.columns
        if column.role == "predictor" or (column.reason and column.reason.code not in ("dropped", "segment"))
    ]
    reserved = (study.roles.time, study.roles.group, study.roles.id, study.spec.target.exposure)
    plain = {Term((Factor.of(name),)): name for name in in_dot if name not in reserved}
    kept = set(formula.terms)
    removed = "".join(f" - {quoted(name)}" for term, name in plain.items() if term not in kept)
    added = "".join(f" + {term.spelling}" for term in formula.terms if term not in plain)
    return f"{formula.target.spelling} ~ .{removed}{added}{'' if formula.intercept else ' + 0'}"


def rows_regained(formula: Formula, study: Study) -> int:
    """How many rows were lost only to blanks in the columns that `formula` drops."""
    assert study.inputs
    whole, spec = study.inputs.whole, study.spec
    if len(whole) == len(study.design) or formula.predictors == spec.formula.predictors:
        return 0
    needed = replace(whole, columns={name: whole.columns[name] for name in (*spec.kinds, *study.roles.placing)})
    used = usable_rows(needed, formula, spec.blanks_are_levels, study.roles.placing, spec.target.exposure)[0]
    return len(used) - len(study.design)
