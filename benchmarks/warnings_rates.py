"""How often audits warn on tables of known truth: python -m benchmarks.warnings_rates [harmless|harmful|small]"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from joblib import Parallel, delayed
from scipy import special

import reportgen
from benchmarks.warnings_markdown import markdown, share
from benchmarks.warnings_small_rates import SMALL_KINDS, SMALL_REPEATS, run_small_trials, small_tables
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


def run_trials(kinds: Iterable[Kind], plan: Mapping[int, int], seed: int, workers: int = 1) -> list[Trial]:
    return Parallel(workers)(
        delayed(run_trial)(kind, rows, seed + repeat)
        for kind in kinds
        for rows, repeats in plan.items()
        if kind.rows[0] <= rows <= kind.rows[1]
        for repeat in range(repeats)
    )


def _groups(trials: list[Trial], fewest_rows: int) -> Iterator[tuple[str, list[Trial]]]:
    counted = [trial for trial in trials if trial.rows >= fewest_rows]
    for label in dict.fromkeys(trial.kind.label for trial in counted):
        yield label, [trial for trial in counted if trial.kind.label == label]
    yield f"**All, {fewest_rows} rows or more**", counted
    for rows in sorted({trial.rows for trial in trials}):
        yield f"All at {rows:,} rows", [trial for trial in trials if trial.rows == rows]


def harmless_table(trials: list[Trial]) -> str:
    return markdown(
        ["Harmless kind", "Tables", "Any warning", "Textbook"],
        (
            [label, len(group), share(bool(t.warnings) for t in group), share(bool(t.textbook) for t in group)]
            for label, group in _groups(trials, FEWEST_HARMLESS_ROWS)
        ),
    )


def harmful_table(trials: list[Trial]) -> str:
    def line(label: str, group: list[Trial]) -> list[object]:
        return [
            label,
            len(group),
            share(t.named for t in group),
            share(t.kind.code in t.textbook for t in group if t.kind.code in _TEXTBOOK_CODES),
            f"{fmean(len(t.others) for t in group):.2f}",
            f"{fmean(t.stories for t in group):.2f}",
            f"{fmean(len(t.textbook - {t.kind.code}) for t in group):.2f}",
        ]

    header = ["Planted defect", "Tables", "Named", "Textbook", "Other warnings", "Other stories", "Textbook’s others"]
    return markdown(header, (line(*group) for group in _groups(trials, FEWEST_HARMFUL_ROWS)))


def _print_part(name: str, only: str, seed: int, workers: int) -> None:
    parts = {"harmless": (HARMLESS, HARMLESS_PLAN, harmless_table), "harmful": (HARMFUL, HARMFUL_PLAN, harmful_table)}
    kinds, plan, table = parts[name]
    trials = [
        trial
        for some, sizes in ((kinds, plan), (kinds[::LARGEST_EVERY], {LARGEST_ROWS: 1}))
        for trial in run_trials([kind for kind in some if only in kind.label], sizes, seed, workers)
    ]
    print(table(trials), end="\n\n")
    others = Counter(code for trial in trials if trial.rows >= FEWEST_HARMLESS_ROWS for code in trial.others)
    print("Unplanted warnings:", ", ".join(f"{code} {count}" for code, count in others.most_common()))
    if noise := [trial for trial in trials if trial.kind.code == "no-signal"]:
        print(f"A remedy helps on {sum(t.remedy_helps for t in noise)} of {len(noise)} tables of pure noise.")
    print(f"Checks that failed to run: {sum(len(trial.failed_checks) for trial in trials)}", end="\n\n")


def _print_small(only: str, repeats: int, seed: int, workers: int) -> None:
    trials = run_small_trials([kind for kind in SMALL_KINDS if only in kind.label], repeats, seed, workers)
    for table in small_tables(trials):
        print(table, end="\n\n")
    print(f"Checks that failed to run: {sum(len(trial.failed_checks) for trial in trials)}", end="\n\n")


def main() -> None:
    parts = {"harmless": HARMLESS, "harmful": HARMFUL, "small": SMALL_KINDS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(parts))
    parser.add_argument("--seed", type=int, default=1000, metavar="N")
    parser.add_argument("--repeats", type=int, default=SMALL_REPEATS, metavar="N", help="small tables a kind and size")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the kinds with this in their label")
    parser.add_argument("--workers", type=int, default=1, metavar="N", help="processes to spread the audits over")
    asked = parser.parse_args()
    if asked.repeats < 1 or asked.workers < 1 or asked.seed < 0:
        parser.error("--repeats and --workers must be 1 or more, and --seed 0 or more")
    names = [n for n, kinds in parts.items() if asked.part in (None, n) and any(asked.only in k.label for k in kinds)]
    if not names:
        parser.error(f"no kind has {asked.only!r} in its label")
    for name in names:
        if name == "small":
            _print_small(asked.only, asked.repeats, asked.seed, asked.workers)
        else:
            _print_part(name, asked.only, asked.seed, asked.workers)


if __name__ == "__main__":
    main()
