"""How often audits warn on tables of known truth: python -m benchmarks.warnings_rates [harmless|harmful] [--seed N]"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy import special

import reportgen
from benchmarks.warnings_tables import HARMFUL, HARMLESS, Kind

# Tables of each kind at each size.
HARMLESS_PLAN = {30: 3, 100: 16, 200: 12, 500: 10, 2000: 8, 10_000: 2}
HARMFUL_PLAN = {60: 1, 200: 10, 500: 7, 2000: 3}
LARGEST_ROWS = 100_000
LARGEST_EVERY = 6  # only one kind in so many gets a table of the largest size
FEWEST_HARMLESS_ROWS = 100
FEWEST_HARMFUL_ROWS = 200
_TEXTBOOK_LEVEL = 0.05
_TEXTBOOK_VIF = 10
_TEXTBOOK_TESTS = {
    "non-normal": ("normality", "jarque_bera_p"),
    "heteroscedasticity": ("variance", "breusch_pagan_p"),
    "nonlinearity": ("linearity", "reset_p"),
    "miscalibration": ("classification", "calibration_p"),
}
_TEXTBOOK_CODES = {*_TEXTBOOK_TESTS, "autocorrelation", "influential-rows", "collinearity", "no-signal"}


@dataclass(frozen=True)
class Trial:
    kind: Kind
    rows: int
    warnings: set[str]
    stories: int  # warnings told apart from the planted one, once findings with one cause are gathered
    textbook: set[str]
    remedy_helps: bool
    failed_checks: list[str]

    @property
    def named(self) -> bool:
        return self.kind.code in self.warnings

    @property
    def others(self) -> set[str]:
        return self.warnings - {self.kind.code}


def textbook_alarms(audit: reportgen.Audit) -> set[str]:
    """What the usual tests, each at p < 0.05, and the usual limit on VIFs would flag."""

    def metric(check: str, name: str) -> float:
        value = audit.checks[check].metrics.get(name)
        return np.nan if value is None else value

    rows = audit.data.rows_used
    p = {code: metric(*source) for code, source in _TEXTBOOK_TESTS.items()}
    p["autocorrelation"] = 2 * special.ndtr(-abs(1 - metric("independence", "durbin_watson") / 2) * np.sqrt(rows))
    outlier = special.stdtr(metric("fit", "df_residual") - 1, -metric("influence", "max_abs_studentized"))
    p["influential-rows"] = 2 * rows * outlier if audit.model.family == "linear" else np.nan
    alarms = {code: value < _TEXTBOOK_LEVEL for code, value in p.items()}
    alarms["collinearity"] = metric("collinearity", "max_vif") >= _TEXTBOOK_VIF
    alarms["no-signal"] = metric("anova", "p") >= _TEXTBOOK_LEVEL
    return {code for code, raised in alarms.items() if raised}


def run_trial(kind: Kind, rows: int, seed: int) -> Trial:
    frame, options = kind.table(rows, seed)
    audit = reportgen.audit(frame, **options)
    story_of = {f.code: f.cause or f.code for f in audit.findings if f.reaches("warning")}
    return Trial(
        kind,
        rows,
        set(story_of),
        len(set(story_of.values()) - {story_of.get(kind.code or "")}),
        textbook_alarms(audit),
        any(row["helps"] for row in audit.checks["remedies"].tables.get("candidates", [])),
        [name for name, check in audit.checks.items() if check.status == "failed"],
    )


def run_trials(kinds: Iterable[Kind], plan: Mapping[int, int], seed: int) -> list[Trial]:
    return [
        run_trial(kind, rows, seed + repeat)
        for kind in kinds
        for rows, repeats in plan.items()
        if kind.rows[0] <= rows <= kind.rows[1]
        for repeat in range(repeats)
    ]


def _share(outcomes: Iterable[bool]) -> str:
    known = list(outcomes)
    return f"{fmean(known):.1%}" if known else "–"


def _groups(trials: list[Trial], fewest_rows: int) -> Iterator[tuple[str, list[Trial]]]:
    counted = [trial for trial in trials if trial.rows >= fewest_rows]
    for label in dict.fromkeys(trial.kind.label for trial in counted):
        yield label, [trial for trial in counted if trial.kind.label == label]
    yield f"**All, {fewest_rows} rows or more**", counted
    for rows in sorted({trial.rows for trial in trials}):
        yield f"All at {rows:,} rows", [trial for trial in trials if trial.rows == rows]


def _markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def harmless_table(trials: list[Trial]) -> str:
    return _markdown(
        ["Harmless kind", "Tables", "Any warning", "Textbook"],
        (
            [label, len(group), _share(bool(t.warnings) for t in group), _share(bool(t.textbook) for t in group)]
            for label, group in _groups(trials, FEWEST_HARMLESS_ROWS)
        ),
    )


def harmful_table(trials: list[Trial]) -> str:
    def line(label: str, group: list[Trial]) -> list[object]:
        return [
            label,
            len(group),
            _share(t.named for t in group),
            _share(t.kind.code in t.textbook for t in group if t.kind.code in _TEXTBOOK_CODES),
            f"{fmean(len(t.others) for t in group):.2f}",
            f"{fmean(t.stories for t in group):.2f}",
            f"{fmean(len(t.textbook - {t.kind.code}) for t in group):.2f}",
        ]

    header = ["Planted defect", "Tables", "Named", "Textbook", "Other warnings", "Other stories", "Textbook’s others"]
    return _markdown(header, (line(*group) for group in _groups(trials, FEWEST_HARMFUL_ROWS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["harmless", "harmful"])
    parser.add_argument("--seed", type=int, default=1000)
    asked = parser.parse_args()
    parts = {"harmless": (HARMLESS, HARMLESS_PLAN, harmless_table), "harmful": (HARMFUL, HARMFUL_PLAN, harmful_table)}
    for name in [asked.part] if asked.part else parts:
        kinds, plan, table = parts[name]
        trials = run_trials(kinds, plan, asked.seed) + run_trials(kinds[::LARGEST_EVERY], {LARGEST_ROWS: 1}, asked.seed)
        print(table(trials), end="\n\n")
        others = Counter(code for trial in trials if trial.rows >= FEWEST_HARMLESS_ROWS for code in trial.others)
        print("Unplanted warnings:", ", ".join(f"{code} {count}" for code, count in others.most_common()))
        if noise := [trial for trial in trials if trial.kind.code == "no-signal"]:
            print(f"A remedy helps on {sum(t.remedy_helps for t in noise)} of {len(noise)} tables of pure noise.")
        print(f"Checks that failed to run: {sum(len(trial.failed_checks) for trial in trials)}", end="\n\n")


if __name__ == "__main__":
    main()
