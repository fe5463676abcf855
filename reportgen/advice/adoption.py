"""The change of Settings that adopts a remedy."""

from dataclasses import fields, replace

from reportgen.data.missing_codes import codes_read_as_missing
from reportgen.model.differences import as_calls
from reportgen.model.rows import BLANK, usable_rows
from reportgen.model.spec.terms import Factor, Formula, Term, quoted
from reportgen.results.measurements.advice import SettingsChange
from reportgen.settings import Settings, command_words
from reportgen.study import Study

_WORTH_A_DOT = 6
_FEW_DROPS = 3


def change_to(formula: Formula, study: Study) -> SettingsChange:
    """The shortest change that turns the study's model into `formula`."""
    assert study.inputs
    current, columns = study.spec.formula, study.inputs.summary.columns
    choices = [spelt_out(formula, study)]
    if len(formula.terms) > _WORTH_A_DOT and not study.inputs.changes:
        choices.append(replace(choices[0], formula=_with_dot(formula, study)))

    gone = [name for name in current.predictors if name not in formula.predictors]
    recoded = {f: Factor.of(f.columns[0]) for f in formula.factors if f.form == "category" and f not in current.factors}
    as_named = tuple(Term(tuple(recoded.get(f, f) for f in term.factors)) for term in formula.terms)
    # Dropping a gappy column could let an emptier one in, which was never tried.
    others_wait = any(column.reason and column.reason.code == "too-many-blanks" for column in columns)
    if current.without(set(gone)) == replace(formula, terms=as_named) and not (gone and others_wait):
        by_name = SettingsChange(drop=gone or None, categorical=[f.name for f in recoded.values()] or None)
        if len(gone) <= _FEW_DROPS:
            return by_name
        choices.insert(0, by_name)
    return min(choices, key=lambda change: len(" ".join(command_words(change.as_dict()))))


def spelt_out(formula: Formula, study: Study) -> SettingsChange:
    assert study.inputs
    has_blank_level = not study.settings.formula and any(BLANK in c.levels for c in study.inputs.summary.columns)
    codes = [code for code in codes_read_as_missing(study.inputs.as_read) if code not in study.settings.na]
    return SettingsChange(
        formula=as_calls(formula.spelling, study.inputs.changes), keep_blanks=has_blank_level or None, na=codes or None
    )


def merged(first: SettingsChange, then: SettingsChange) -> SettingsChange:
    return replace(first, **then.as_dict())


def adopted(settings: Settings, change: SettingsChange) -> Settings:
    options = change.applied_to({option.name: getattr(settings, option.name) for option in fields(settings)})
    options |= {name: tuple(value) for name, value in options.items() if isinstance(value, list)}
    return Settings(**options)


def _with_dot(formula: Formula, study: Study) -> str:
    """As every column, less some and plus other terms."""
    assert study.inputs
    in_dot = [
        column.name
        for column in study.inputs.summary.columns
        if column.role == "predictor" or (column.reason and column.reason.code not in ("dropped", "segment"))
    ]
    reserved = (study.roles.time, study.roles.group, study.roles.id, *study.spec.target.companions)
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
    used = usable_rows(needed, formula, spec.blanks_are_levels, study.roles.placing, spec.target.companions)[0]
    return len(used) - len(study.design)
