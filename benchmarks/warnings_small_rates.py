"""Audits the small tables, and tabulates how often the harmless are warned of and the defects named."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from joblib import Parallel, delayed

import reportgen
from benchmarks.warnings_markdown import markdown, share
from benchmarks.warnings_small_defects import SMALL_DEFECTS, SMALL_PAIRS
from benchmarks.warnings_small_harmless import SMALL_HARMLESS
from benchmarks.warnings_small_tables import SIZES, SmallKind

SMALL_KINDS = [*SMALL_HARMLESS, *SMALL_DEFECTS, *SMALL_PAIRS]
SMALL_REPEATS = 12  # tables of each kind at each size


@dataclass(frozen=True)
class SmallTrial:
    kind: SmallKind
    rows: int
    seed: int  # kind.table(rows, seed) gives the table again
    warnings: set[str]
    sound: bool  # the verdict on the coefficients
    failed_checks: list[str]

    @property
    def named(self) -> bool:
        """Whether every planted defect is."""
        return all(codes & self.warnings for codes in self.kind.defects)

    @property
    def partly_named(self) -> bool:
        return any(codes & self.warnings for codes in self.kind.defects)


def run_small_trial(kind: SmallKind, rows: int, seed: int) -> SmallTrial:
    frame, options = kind.table(rows, seed)
    try:
        audit = reportgen.audit(frame, **options)
    except Exception as error:
        error.add_note(f"On '{kind.label}' at {rows} rows with seed {seed}.")
        raise
    return SmallTrial(
        kind,
        rows,
        seed,
        {finding.code for finding in audit.findings if finding.reaches("warning")},
        audit.verdicts.coefficients == "sound",
        [name for name, check in audit.checks.items() if check.status == "failed"],
    )


def run_small_trials(kinds: Iterable[SmallKind], repeats: int, seed: int, workers: int = 1) -> list[SmallTrial]:
    return Parallel(workers)(
        delayed(run_small_trial)(kind, rows, seed + repeat)
        for kind in kinds
        for rows in kind.sizes
        for repeat in range(repeats)
    )


def _groups(trials: list[SmallTrial]) -> Iterator[tuple[str, list[SmallTrial]]]:
    for label in dict.fromkeys(trial.kind.label for trial in trials):
        yield label, [trial for trial in trials if trial.kind.label == label]
    yield "All linear", [trial for trial in trials if not trial.kind.logistic]
    yield "All logistic", [trial for trial in trials if trial.kind.logistic]
    yield "**All**", trials


def _table(
    title: str, trials: list[SmallTrial], rates: dict[str, Callable[[SmallTrial], bool]], with_codes: bool = False
) -> str:
    def line(label: str, group: list[SmallTrial]) -> list[object]:
        by_size = [[trial for trial in group if trial.rows == rows] for rows in SIZES]
        shares = [share(map(rate, sized)) for rate in rates.values() for sized in by_size]
        codes = Counter(code for trial in group for code in sorted(trial.warnings))
        raised = [", ".join(f"{code} {count}" for code, count in codes.most_common())] if with_codes else []
        return [label, " + ".join(str(len(sized)) for sized in by_size), *shares, *raised]

    header = [title, "Tables", *(f"{name} at {rows}" for name in rates for rows in SIZES)]
    lines = (line(label, group) for label, group in _groups(trials) if group)
    return markdown(header + ["Wrongly raised"] * with_codes, lines, ends_in_text=with_codes)


def small_tables(trials: list[SmallTrial]) -> Iterator[str]:
    """One table each for harmless kinds, single defects and pairs, where there are any."""
    harmless, single, pairs = ([t for t in trials if len(t.kind.defects) == count] for count in range(3))
    sound = {"“Sound”": lambda t: t.sound}
    if harmless:
        yield _table("Harmless kind", harmless, {"Warned": lambda t: bool(t.warnings)} | sound, with_codes=True)
    if single:
        yield _table("Clear defect", single, {"Named": lambda t: t.named} | sound)
    if pairs:
        yield _table("Two defects", pairs, {"Both": lambda t: t.named, "One or both": lambda t: t.partly_named} | sound)
