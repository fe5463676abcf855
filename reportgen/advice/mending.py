"""The search for one command that mends the model: make the best change, audit again, and go on.

Changes of formula are chained on the sample, where they are cheap. Whatever is adopted is then audited as the command
itself would be, on every row, so the warnings that it promises are the ones that it gets.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.advice import reframing, reshaping
from reportgen.advice.adoption import adopted, change_to
from reportgen.advice.candidate import Candidate
from reportgen.advice.diagnosis import Diagnosis, Warnings, diagnose_under
from reportgen.advice.reframing import Move
from reportgen.advice.remedies import first_round
from reportgen.advice.rescaling import score_as
from reportgen.advice.trials import Round, warnings_of
from reportgen.advice.verdicts import give_verdicts
from reportgen.checks import needs
from reportgen.checks.base import Outcome
from reportgen.results import FINDING_CODES, FINDINGS, CheckResult, Finding, FindingCode, Note, measured
from reportgen.results.measurements.advice import CoefficientPair, Mending, ModelOutcome, NextStep, Remedy, Step
from reportgen.results.measurements.fit import FitSummary
from reportgen.results.measurements.scoring import Scoring
from reportgen.results.storage import as_plain
from reportgen.settings import Settings, command_words
from reportgen.study import Study

# The budget is counted in the cells of the models tried, and not by the clock, so that every machine gives one answer.
_BUDGET = 3_000_000
_THOROUGH_BUDGET = 100_000_000
_CELLS_A_TRIAL = 50_000  # what any model costs, however small
_MOST_AUDITS = 6
_MOST_ROUNDS = 5
_SAME_MODEL = ("errors", "by_time", "by_group")


@dataclass
class _Search:
    start: Diagnosis
    now: Diagnosis
    budget: float
    steps: list[Step] = field(default_factory=list)
    tried: list[Settings] = field(default_factory=list)
    reshaped: bool = False  # whether the formula has had its turn since the last change of another kind
    optimism: float = 0  # what choosing terms with the target adds to their own score
    finished: bool = True

    def run(self) -> None:
        while (warnings := self.now.unaccepted) and self._goes_on():
            study = self.now.study
            if (suspect := warnings.get("suspect-values")) and suspect.variant == "codes":
                # Any other change would be fitted to the codes, so they are to be settled first.
                if any(map(self._moved, reframing.for_missing_codes(study, suspect))):
                    continue
                return
            if any(map(self._moved, reframing.dictated(study, warnings))) or (not self.reshaped and self._reshape()):
                continue
            if not any(map(self._moved, reframing.once_in_shape(study, warnings))):
                return

    def _goes_on(self) -> bool:
        has_audits_left = len(self.tried) < _MOST_AUDITS
        self.finished &= has_audits_left
        return has_audits_left

    def _audited(self, settings: Settings) -> Diagnosis | None:
        if settings in self.tried or settings == self.now.study.settings:
            return None
        self.tried.append(settings)
        return diagnose_under(settings, self.start.study)

    def _moved(self, move: Move) -> bool:
        after = self._audited(adopted(self.now.study.settings, move.change))
        if after is None or _is_same_flaw(self.now.warnings[move.ends], after.warnings.get(move.ends)):
            return False
        ended = _in_order(self.now.warnings.keys() - after.warnings.keys())
        # A shared trend has not gone because the rows no longer count as one series.
        if move.kind in _SAME_MODEL and "spurious-trend" in ended and after.checks["trend"].status != "ran":
            return False
        if move.change.errors and (robust := [step for step in self.steps if step.kind == "errors"]):
            self.steps.remove(robust[0])  # the new errors take their place
            ended = _in_order({*ended, *robust[0].removes})
        self.steps.append(move.as_step(ended))
        self.now, self.reshaped = after, self.reshaped and move.kind in _SAME_MODEL
        return True

    def _reshape(self) -> bool:
        """Chains changes of formula, ends with robust errors if they are still owed, and audits the whole."""
        study, steps = self.now.study, []
        if "spurious-trend" in self.now.unaccepted:
            return False  # a curve would only follow the drift more closely
        turn = first_round(self.now)
        is_too_large = "too-few-rows" in turn.warnings or any(
            (f.code, f.variant) == ("overfit", "default") for f in turn.warnings.values()
        )
        candidates = [*turn.candidates, *(turn.subset() if is_too_large else [])]
        for _ in range(_MOST_ROUNDS):
            if not (chosen := self._best(turn, candidates)):
                break
            row, variant = chosen
            if row.kind == "subset":
                self.optimism = variant.validation.score.value - row.cv_score
            steps.append(Step(**{name: getattr(row, name) for name in Step.__dataclass_fields__}))
            turn = Round(variant, warnings_of(variant), study)
            if row.kind == "drop_leak" or not self._affords(variant):
                break
            candidates = turn.candidates
        if not steps:
            return False
        if centred := reshaping.centred(turn.study, study.spec.formula):
            steps.append(Step(**vars(centred.details), name=centred.name, kind=centred.kind, removes=[]))
        settings = adopted(study.settings, change_to(((centred and centred.study) or turn.study).spec.formula, study))
        drops_leak = steps[0].kind == "drop_leak"
        is_last = not drops_leak and self.now.unaccepted.keys().isdisjoint(["confounding", "autocorrelation"])
        if is_last and (move := next(reframing.robust_errors(study, turn.warnings), None)):
            settings = adopted(settings, move.change)
            steps.append(move.as_step([move.ends]))
        after = self._audited(settings)
        if after is None or (not drops_leak and (_is_graver(after, self.now) or _evades(after, self.now))):
            return False
        self.steps += steps
        self.now = after
        self.reshaped = not drops_leak
        return True

    def _affords(self, study: Study) -> bool:
        self.budget -= _CELLS_A_TRIAL + study.design.matrix.size
        self.finished &= self.budget > 0
        return self.budget > 0

    def _best(self, turn: Round, candidates: list[Candidate]) -> tuple[Remedy, Study] | None:
        """The checks are run from the best score down, and only on those that could be chosen."""
        scored = sorted(
            ((turn.scored(c), c) for c in candidates), key=lambda pair: -np.nan_to_num(pair[0].gain, nan=-np.inf)
        )
        useful: dict[str, tuple[Remedy, Study]] = {}
        for row, candidate in scored:
            top = next(iter(useful.values()), None)
            if top and (self.budget <= 0 or not turn.is_close(row, top[0])):
                continue
            if candidate.study and turn.could_help(row):
                self._affords(candidate.study)
                if _mends(row := turn.tried(candidate), turn.warnings):
                    useful[row.name] = row, candidate.study
        best = turn.best([row for row, _ in useful.values()])
        return useful[best.name] if best else None


def _is_same_flaw(before: Finding, after: Finding | None) -> bool:
    """Once a panel's years have their effects, what is left of its errors' link is another matter."""
    return (
        after is not None
        and after.columns == before.columns
        and (before.variant, after.variant) != ("clustered", "panel")
    )


def _is_graver(after: Diagnosis, before: Diagnosis) -> bool:
    return any(f.reaches("critical") and code not in before.warnings for code, f in after.unaccepted.items())


def _evades(after: Diagnosis, before: Diagnosis) -> bool:
    """A formula may leave a check nothing to read, and another scale may only shrink a row that still rules the fit."""
    confounding, reason = before.unaccepted.get("confounding"), after.checks["confounding"].reason
    is_left_out = confounding and confounding.columns[0] not in after.study.spec.formula.predictors
    if is_left_out and reason and reason.code == "nothing-to-reverse":
        return True
    rows = (each.unaccepted.get("influential-rows") for each in (before, after))
    return after.study.spec.target != before.study.spec.target and all(f and f.reaches("critical") for f in rows)


def _mends(row: Remedy, warnings: Warnings) -> bool:
    """A better score is reason enough only where it eases a warning."""
    aim: FindingCode = "nonlinearity" if row.target else row.answers[0]
    eases = aim in warnings and FINDINGS[aim].worth_easing
    return row.helps and (row.kind == "drop_leak" or bool(row.removes) or eases)


def _in_order(codes: set[FindingCode]) -> list[FindingCode]:
    return sorted(codes, key=FINDING_CODES.index)


def mend(diagnosis: Diagnosis) -> Outcome:
    study = diagnosis.study
    if reason := needs.coefficients(study):
        return Outcome.skipped(reason)
    search = _Search(diagnosis, diagnosis, _THOROUGH_BUDGET if study.settings.thorough else _BUDGET)
    search.run()
    return Outcome(CheckResult("ran", _compared(search)), []) if search.steps else Outcome.skipped(Note("no-next-step"))


def _compared(search: _Search) -> Mending:
    start, end = search.start, search.now
    before, after, comparable = _scores(start.study, end.study)
    after -= search.optimism if comparable else 0
    settings = as_plain(end.study.settings.changed())
    if end.study.inputs and end.study.inputs.test_frame is not None:
        del settings["test"]  # the caller has it, and no name would find it
    stays, same_target = _in_order(set(end.warnings)), start.study.spec.target == end.study.spec.target
    # A failure that only lost its evidence, as when the new rows come to count as one group, has not been ended.
    in_doubt = any(note.code == "inconclusive" for note in end.checks[Scoring.check].remarks)
    not_ended: set[FindingCode] = {*stays, "fails-on-new-data"} if in_doubt else set(stays)
    return Mending(
        next_step=NextStep(
            options=command_words({name: value for name, value in settings.items() if name != "thresholds"}),
            settings=settings,
            removes=_in_order(start.warnings.keys() - not_ended),
            stays=stays,
            cv_score=after,
        ),
        family=end.study.family.name,
        target=end.study.spec.target.factor.name,
        fold_kind=end.study.folds.kind,
        own_score=end.study.validation.score.value,
        comparable=comparable,
        finished=search.finished or not stays,
        steps=[
            replace(step, removes=[code for code in step.removes if code not in not_ended]) for step in search.steps
        ],
        models=[_outcome("current", start, before, same_target), _outcome("mended", end, after, same_target)],
        coefficients=_coefficients(start, end),
    )


def _scores(start: Study, end: Study) -> tuple[float, float, bool]:
    """Both models on the mended one's folds and the user's scale, wherever they have the same rows."""
    if np.array_equal(start.design.table.row_numbers, end.design.table.row_numbers):
        if not np.array_equal(start.folds.block, end.folds.block):
            start = Study(start.design, start.settings, start.roles, given_folds=end.folds)
        return start.validation.score.value, score_as(start, end).value, True
    return start.validation.score.value, end.validation.score.value, start.spec.target == end.spec.target


def _outcome(name: str, diagnosis: Diagnosis, score: float, same_target: bool) -> ModelOutcome:
    scoring = measured(diagnosis.checks, Scoring)
    verdicts = give_verdicts(diagnosis.findings, diagnosis.checks, diagnosis.study.settings.thresholds)[0]
    return ModelOutcome(
        name=name,
        formula=diagnosis.study.spec.formula.name,
        rows=len(diagnosis.study.design),
        cv_score=score,
        new_score=scoring.score if scoring and scoring.is_new and same_target else None,
        coefficients_verdict=verdicts.coefficients,
        predictions_verdict=verdicts.predictions,
        warnings=_in_order(set(diagnosis.warnings)),
    )


def _coefficients(start: Diagnosis, end: Diagnosis) -> list[CoefficientPair]:
    own, mended = (
        {row.name: row for row in m.coefficients} if (m := measured(d.checks, FitSummary)) else {} for d in (start, end)
    )
    pairs = {name: CoefficientPair(name=name, estimate=row.estimate, p=row.p) for name, row in own.items()}
    for name, row in mended.items():
        pairs[name] = replace(pairs.get(name, CoefficientPair(name=name)), mended_estimate=row.estimate, mended_p=row.p)
    return list(pairs.values())
