"""One round of changes to a model: which are called for, what each does, and which is best."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reportgen.advice import pruning, rescaling, reshaping
from reportgen.advice.candidate import Candidate
from reportgen.advice.diagnosis import Warnings
from reportgen.advice.penalties import PENALISED, after_penalty
from reportgen.advice.verdicts import answered_by_errors
from reportgen.checks import classification, influence
from reportgen.checks.base import Check, findings_of
from reportgen.checks.battery import BATTERY
from reportgen.model.solvers.fit import NotConverged
from reportgen.model.validation.scores import Score
from reportgen.results import FINDINGS, Finding, FindingCode
from reportgen.results.facts import NamedRows, Product
from reportgen.results.measurements.advice import Remedy, SettingsChange
from reportgen.settings import Settings
from reportgen.study import Study

_CALL_FOR_ANOTHER_SCALE = set(rescaling.OF_THE_TARGET) - {"overfit"}


def _checks_of_a_trial(settings: Settings) -> dict[str, Check[Any]]:
    """With new rows, calibration is judged on those, which a model that is only being tried does not have."""
    on_new_rows = (classification.CHECK,) if settings.test or settings.holdout else ()
    return {check.name: check for check in BATTERY if check.judges_remedies and check not in on_new_rows}


def warnings_of(study: Study) -> Warnings:
    """Of a model that is only being tried."""
    try:
        findings = [f for check in _checks_of_a_trial(study.settings).values() for f in findings_of(check, study)]
    except NotConverged:
        findings = [Finding("not-converged", "critical")]
    standing = (f for f in findings if f.reaches("warning") and not answered_by_errors(f, study.settings))
    return {finding.code: finding for finding in standing if finding.code not in study.settings.mute}


@dataclass(frozen=True)
class Round:
    study: Study  # the model so far
    warnings: Warnings
    origin: Study  # on whose target's scale every change is scored

    @cached_property
    def score(self) -> Score:
        return rescaling.score_as(self.origin.sample, self.study.sample)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The changes of formula that the warnings call for."""
        return list(self._called_for())

    def _called_for(self) -> Iterator[Candidate]:
        study, warnings = self.study, self.warnings
        if "leakage" in warnings:
            yield from pruning.without_leaks(study.sample, warnings["leakage"].columns)
            return  # nothing else can be judged while the answer is among the predictors
        if "aliased" in warnings:
            yield from pruning.without_aliases(study)
        if "collinearity" in warnings:
            yield from pruning.untangled(study.sample)
        yield from reshaping.with_intercept(study)
        if "nonlinearity" in warnings:
            yield from reshaping.curved(study, warnings["nonlinearity"].columns)
        if "interaction" in warnings and isinstance(product := warnings["interaction"].params, Product):
            yield from reshaping.crossed(study, product)
        if warnings.keys() & _CALL_FOR_ANOTHER_SCALE and "wrong-family" not in warnings:
            yield from rescaling.rescaled_targets(study)

    def subset(self) -> list[Candidate]:
        """It needs the rival models, which are fitted only for a model that has been audited."""
        if "leakage" in self.warnings or not self.study.exploration.possible:
            return []
        return list(pruning.selected_subset(self.study, bool(self.warnings.keys() & {"overfit", "too-few-rows"})))

    def scored(self, candidate: Candidate) -> Remedy:
        """Its row, before any check has been run on it."""
        score, limits = candidate.nested_score, self.study.settings.thresholds
        if score is None:
            assert candidate.study
            score = rescaling.score_as(self.origin.sample, candidate.study)
        difference, difference_se = score.difference_from(self.score)
        gain, gain_se = score.gain_over(self.score)
        lift, lift_se = score.gain_over(self.origin.sample.validation.scorer.baseline)
        error = max(1 - self.score.skill, 1e-9)
        return Remedy(
            **vars(candidate.details),
            name=candidate.name,
            kind=candidate.kind,
            cv_score=score.value,
            difference=difference,
            difference_se=difference_se,
            gain=gain / error,
            gain_se=gain_se / error,
            better=bool(gain > max(limits.clear_errors * gain_se, limits.worthwhile_gain * error)),
            beats_baseline=bool(lift > lift_se),
            coefficients=candidate.coefficients,
            answers=list(candidate.answers),
            removes=[],
            adds=[],
            settings=SettingsChange(),
            options=[],
            rows_regained=0,
        )

    @cached_property
    def _seen(self) -> Set[FindingCode]:
        """A finding that the sample does not show can't be seen to go away."""
        return self._checked if self.study.sample is self.study else warnings_of(self.study.sample).keys()

    @cached_property
    def _checked(self) -> set[FindingCode]:
        checks = _checks_of_a_trial(self.study.settings)
        return {code for code, finding in self.warnings.items() if finding.check in checks}

    def tried(self, candidate: Candidate) -> Remedy:
        """Its row, with the checks run again on it."""
        if candidate.study:
            before, left = set(self._seen), set(warnings_of(candidate.study))
        else:
            before, left = self._checked, after_penalty(candidate, self.study, self._checked)
        adds = sorted(left - before - self._checked)
        # Dropping the predictor that an uneven spread follows only hides it, so a cure must be one that was meant.
        # Nor is anything cured by a fit whose checks could not run.
        if candidate.study and self._only_absorbs_rows(candidate.study):
            left |= {"influential-rows"}
        ended = (before & self._checked) - left if "not-converged" not in adds else set()
        row = self.scored(candidate)
        if row.cv_score <= self.origin.family.chance_score:
            ended.discard("overfit")  # by having nothing left to lose
        row = replace(row, removes=sorted(ended.intersection(candidate.answers)), adds=adds)
        return replace(row, helps=self._helps(row))

    def _only_absorbs_rows(self, variant: Study) -> bool:
        """A model that bends to meet the rows named still rests on them, though they no longer look out of line."""
        named = self.warnings.get("influential-rows")
        rows = set(named.params.rows) if named and isinstance(named.params, NamedRows) else set()
        still = (f.params for f in findings_of(influence.CHECK, variant) if rows and f.code == "influential-rows")
        return any(rows.intersection(facts.rows) for facts in still if isinstance(facts, NamedRows))

    def could_help(self, row: Remedy) -> bool:
        """By its score alone."""
        limits = self.study.settings.thresholds
        if "leakage" in self.warnings:
            return row.kind == "drop_leak"
        if "no-signal" in self.warnings and row.name != "interaction":
            return False
        if row.kind in (*PENALISED, "subset"):
            is_favoured = self.study.sample is not self.study and "overfit" not in self.warnings  # by a sample
            return row.beats_baseline and not is_favoured and row.gain > 0
        # Squared errors on the original scale favour the model that was fitted to them, by a few large values.
        most = limits.bearable_loss_rescaled if row.target else limits.bearable_loss
        predicts = row.gain > 0 or row.cv_score > self.origin.family.chance_score
        return predicts and row.gain > -max(min(row.gain_se, most), limits.worthwhile_gain)

    def _helps(self, row: Remedy) -> bool:
        """It clearly predicts better, or it removes a warning at no real cost."""
        if not self.could_help(row) or "not-converged" in row.adds:
            return False
        # A scale or a curve that only hides a few rows, and predicts no better, has mended nothing.
        if row.gain <= 0 and row.removes and set(row.removes) <= {"influential-rows", "outlier"}:
            return False
        return row.kind == "drop_leak" or (row.better and row.beats_baseline) or _cures(row) > 0

    def is_close(self, row: Remedy, top: Remedy) -> bool:
        """Whether a change predicts about as well as the best one."""
        limits, error_left = self.study.settings.thresholds, 1 - top.gain
        noise, most = (row.gain_se, limits.bearable_loss_rescaled) if row.target else (top.gain_se, limits.tied_gain)
        return row.gain >= top.gain - max(min(noise, most * error_left), limits.worthwhile_gain * error_left)

    def best(self, rows: list[Remedy]) -> Remedy | None:
        """Among those that predict about as well as the best: a formula before a penalty, then cures, then size."""
        if not (helpful := [row for row in rows if row.helps]):
            return None
        top = max(helpful, key=lambda row: row.gain)
        close = [row for row in helpful if self.is_close(row, top)]
        return min(close, key=lambda row: (row.kind in PENALISED, -_cures(row), row.coefficients, -row.gain))


def _cures(row: Remedy) -> float:
    """The warnings that it ends, less those that it brings. One that robust errors would answer counts half."""

    def weight(codes: list[FindingCode]) -> float:
        return sum(0.5 if FINDINGS[code].tested_by == "robust_errors" else 1 for code in codes)

    # A better model that ends what it was meant for may bring a lesser flaw to light.
    is_apt = row.gain > 0 and bool(set(row.answers[:1]).intersection(row.removes))
    return weight(row.removes) - weight(row.adds) + (0.25 if is_apt else 0)
