"""Single changes to the user's model, each scored on the same folds, with the checks run again on it."""

from dataclasses import replace

import numpy as np

from reportgen.advice.adoption import adopted, change_to, merged, rows_regained
from reportgen.advice.candidate import Candidate
from reportgen.advice.diagnosis import Diagnosis, diagnose_under
from reportgen.advice.on_new_rows import on_new_rows
from reportgen.advice.penalties import PENALISED, coefficient_table, paths_chart, penalised
from reportgen.advice.reframing import honest_folds
from reportgen.advice.trials import Round
from reportgen.checks import needs
from reportgen.checks.base import Outcome, remark
from reportgen.checks.support.layers import layer
from reportgen.model.parallel import thread_map
from reportgen.results import FINDINGS, Chart, CheckResult, FindingCode, Note, Panel
from reportgen.results.measurements.advice import Remedies, Remedy, RemedyDetails, SettingsChange
from reportgen.settings import command_words


def first_round(diagnosis: Diagnosis) -> Round:
    """Shared with the search for the next step, which starts from the same candidates."""
    return diagnosis.study.once("first round", lambda: Round(diagnosis.study, diagnosis.unaccepted, diagnosis.study))


def try_remedies(diagnosis: Diagnosis) -> Outcome:
    if reason := needs.coefficients(diagnosis.study):
        return Outcome.skipped(reason)
    # Random folds would favour whatever best memorises related rows.
    folds = honest_folds(diagnosis)
    refolded = diagnose_under(adopted(diagnosis.study.settings, folds.change), diagnosis.study) if folds else None
    diagnosis, folds = (refolded, folds) if refolded else (diagnosis, None)
    study, turn = diagnosis.study, first_round(diagnosis)
    candidates = [*penalised(study), *turn.candidates, *turn.subset()]
    if not candidates:
        return Outcome.skipped(Note("nothing-to-try"))

    def row_of(candidate: Candidate) -> Remedy:
        row = on_new_rows(turn.tried(candidate), candidate, study, turn.warnings.get("fails-on-new-data"))
        if candidate.study is None:
            return row
        formula = candidate.study.spec.formula
        change = merged(folds.change if folds else SettingsChange(), change_to(formula, study))
        options = command_words(change.as_dict())
        return replace(row, settings=change, options=options, rows_regained=rows_regained(formula, study))

    sample = study.sample
    tried = thread_map(row_of, candidates, sample.design.matrix.size)
    unchanged = Candidate.of(sample, "current", (), RemedyDetails())
    current, best = on_new_rows(turn.scored(unchanged), unchanged, study, None), turn.best(tried)
    measurement = Remedies(
        recommended=best.name if best else None,
        rows=len(sample.design),
        sampled=sample is not study,
        folds_follow=folds.details.column if folds and study.folds.kind in ("grouped", "ordered") else None,
        candidates=[replace(current, difference=np.nan, difference_se=np.nan), *tried],
        penalised=coefficient_table(study) if study.exploration.possible else [],
    )
    charts = {"candidates": _candidates_chart(tried)} | ({"paths": paths_chart(study)} if measurement.penalised else {})
    if best:
        said = remark("penalised" if best.kind in PENALISED else "leak" if best.kind == "drop_leak" else "recommended")
    else:
        said = remark("none-helps" if diagnosis.warnings or folds else "none-needed")
    return Outcome(CheckResult("ran", measurement, charts, [said]), [])


def remedy_for(code: FindingCode, remedies: Remedies) -> str | None:
    """The helpful candidate that removes a finding, or failing that one that was meant for it."""

    def serves(row: Remedy) -> bool:
        return code in row.removes or (code == row.answers[0] and FINDINGS[code].worth_easing and row.better)

    def merit(row: Remedy) -> tuple[bool, bool, bool, float]:
        return code in row.removes, row.name == remedies.recommended, row.kind not in PENALISED, row.gain

    best = max((row for row in remedies.candidates if row.helps and serves(row)), key=merit, default=None)
    return best.name if best else None


def _candidates_chart(rows: list[Remedy]) -> Chart:
    difference, margin = np.nan_to_num([(row.difference, row.difference_se) for row in rows]).T
    reach = 1.0 if np.abs(difference).min() < 1 else np.inf
    bounds = [np.clip(difference + k * margin, -reach, np.inf) for k in (0, -2, 2)]
    layers = [layer("vline", [0], tone="muted"), layer("intervals", bounds[0], range(len(rows)), *bounds[1:])]
    return Chart([Panel("candidates", layers, rows=[row.name for row in rows])])
