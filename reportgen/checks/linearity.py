"""Linearity: Ramsey's (1969) RESET, and a search of each predictor for a curve that the model lacks.

Each predictor is offered its square, and its square with bends at the quartiles. What looks significant is tested
again without the most influential row, if that sways the fit, since one stray row is not a curve, and
against the noise where the curve bends, since an uneven spread is not one either.
"""

from functools import reduce

import numpy as np

from reportgen.checks.base import Judgement, NotApplicable, remark, require_residuals, test_row
from reportgen.checks.bends import bends_in, bends_of, knots_of, lead_columns, retest, share_taken
from reportgen.checks.layers import equal_bins, layer, points, smooth
from reportgen.model.coding import numbers
from reportgen.model.fit import Fit, Test
from reportgen.model.logistic import LogisticFit
from reportgen.model.parallel import thread_map
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Panel, Row
from reportgen.settings import Thresholds

_MOST_CONFIRMED = 12
_WORTH_CONFIRMING = 0.05
_SWAYING_DFFITS = 1
_OF_THE_EXPLAINED = 0.1
_PANELS = 3
_MOST_PANELS = 6
_POINTS_A_PANEL = 600


def measure(study: Study) -> CheckResult:
    require_residuals(study)
    curvature, (reset, reset_share, reset_confirmed) = _curvature(study), _reset(study)
    if reset is None and not curvature:
        raise NotApplicable("nothing-to-bend")
    metrics = {
        "reset_f": reset.statistic if reset else np.nan,
        "reset_p": reset.p if reset else np.nan,
        "reset_share": reset_share,
        "largest_share": np.nanmax([0, reset_share, *(row["share"] for row in curvature)]),
        "reset_confirmed_p": reset_confirmed,
        "explained_to_unexplained": _explained(study.fit),
        "logistic": study.design.logistic,
        "alpha": study.settings.alpha,
    }
    return CheckResult(
        metrics=metrics, tables={"curvature": curvature, "tests": [test_row("reset", reset)] if reset else []}
    )


def _confirmed(fit: Fit, columns: np.ndarray, p: float, share: float) -> tuple[float, float]:
    """The evidence must hold without a swaying row. That row may be the far end of the curve, or may drown it."""
    worst = np.atleast_1d(fit.cooks_distance.argmax())
    again, share_again = retest(fit, columns, worst[fit.cooks_distance[worst] * fit.rank >= _SWAYING_DFFITS**2])
    return max(p, again), max(share, share_again)


def _enough(logistic: bool, explained: float, limits: Thresholds) -> float:
    """The share that matters. Most of a yes/no outcome's deviance is luck, so a weak model sets a lower bar."""
    if not logistic:
        return limits.curve_share
    return float(np.clip(explained * _OF_THE_EXPLAINED, limits.curve_share_logistic / 3, limits.curve_share_logistic))


def _explained(fit: Fit) -> float:
    return fit.null_deviance / fit.deviance - 1


def _least_share(study: Study) -> float:
    return _enough(study.design.logistic, _explained(study.fit), study.settings.thresholds) / 2


def _reset(study: Study) -> tuple[Test | None, float, float]:
    fit = study.fit
    predicted = fit.linear_predictor - (fit.linear_predictor.mean() if study.design.intercept else 0)
    size = np.sqrt(np.mean(predicted**2))
    if size <= 1e-9 * study.design.y.std():
        return None, np.nan, np.nan
    predicted /= size
    powers = np.array([predicted**2, predicted**2 * predicted]).T
    gain, df = fit.gain_from_columns(fit.weighted(powers))
    test = fit.test_added(gain, df)
    if test is None:
        return None, np.nan, np.nan
    p, share = test.p, share_taken(fit, gain, df)
    if p < _WORTH_CONFIRMING and share > _least_share(study):
        p, share = _confirmed(fit, powers, p, share)
    return test, share, p


def _curvature(study: Study) -> list[Row]:
    design, fit = study.design, study.fit
    lead = lead_columns(study)
    if not lead:
        return []
    at = list(lead.values())
    knots = knots_of(design.matrix[np.ix_(study.shown, np.array(at))])

    def sums(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        bends = bends_of(design.matrix[rows].T[at], knots)
        if fit.root_weights is not None:
            bends *= fit.root_weights[rows]
        cross = bends.reshape(3 * len(at), -1) @ fit.weighted(design.matrix[rows], rows)
        return bends @ bends.swapaxes(1, 2), cross, bends @ fit.residuals[rows]

    by_block = zip(*thread_map(sums, design.blocks(100_000)), strict=True)
    gram, cross, score = (reduce(np.add, parts) for parts in by_block)
    cross = (cross @ fit.whitener).reshape(len(at), 3, -1).swapaxes(1, 2)
    offers = [fit.gain_from(gram[:, :size, :size], cross[..., :size], score[:, :size]) for size in (1, 3)]

    rows: list[Row] = []
    for k, name in enumerate(lead):
        tests = [
            (fit.test_added(float(gain[k]), int(df[k])), float(gain[k]), size)
            for (gain, df), size in zip(offers, (1, 3), strict=True)
        ]
        if possible := [(test.p, test, gain, size) for test, gain, size in tests if test]:
            _, test, gain, size = min(possible, key=lambda entry: entry[0])
            shape = "square" if size == 1 else "bends"
            rows.append(test_row(name, test) | {"shape": shape, "share": share_taken(fit, gain, test.df), "place": k})
    rows.sort(key=lambda row: (row["p"], -row["share"]))
    tried = 2 * len(rows)
    for rank, row in enumerate(rows):
        k, p = row.pop("place"), row["p"]
        if rank < _MOST_CONFIRMED and p * tried < _WORTH_CONFIRMING and row["share"] > _least_share(study):
            bends = bends_in(study, design.matrix[:, at[k]])[:, : 1 if row["shape"] == "square" else 3]
            p, row["share"] = _confirmed(fit, bends, p, row["share"])
        row["adjusted_p"] = min(p * tried, 1)
    return rows


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m, table = result.metrics, result.tables["curvature"]
    enough = _enough(m["logistic"], m["explained_to_unexplained"], limits)
    curved = [row for row in table if row["adjusted_p"] < limits.search_evidence and row["share"] >= enough]
    if curved:
        curved.sort(key=lambda row: -row["share"])
        share, columns = curved[0]["share"], [row["name"] for row in curved]
        yield Finding(
            "nonlinearity", "critical" if share >= limits.dominant_curve_share else "warning", columns, {"share": share}
        )
    elif m["reset_confirmed_p"] < limits.evidence and m["reset_share"] >= enough:
        yield Finding("nonlinearity", "warning", [], {"share": m["reset_share"]}, "overall")
    else:
        rejecting = [row["share"] for row in table if row["p"] * 2 * len(table) < m["alpha"]]
        rejecting += [m["reset_share"]] * (m["reset_p"] < m["alpha"])
        if not rejecting:
            yield remark("straight")
        else:
            yield remark("slight" if max(rejecting) < enough else "weak-evidence", share=max(rejecting))


def plot(study: Study, result: CheckResult, findings: list[Finding]) -> dict[str, Chart]:
    fit, shown = study.fit, study.shown
    if study.design.logistic:
        overall = _binned(study)
    else:
        x, y = fit.fitted[shown], fit.residuals[shown]
        overall = Panel("residuals", [layer("hline", y=[0], tone="muted"), points(x, y), *smooth(x, y)])
    charts = {"residuals": Chart([overall], {} if study.design.logistic else {"shown": len(shown)})}
    curved = [name for finding in findings for name in finding.columns]
    names = list(dict.fromkeys(curved + [row["name"] for row in result.tables["curvature"]]))
    if len(study.design.formula.predictors) > 1 and names:
        drawn = names[: _MOST_PANELS if len(curved) > _PANELS or len(names) <= _MOST_PANELS else _PANELS]
        params = {"drawn": len(drawn), "total": len(names)}
        params |= {} if study.design.logistic else {"shown": min(len(shown), _POINTS_A_PANEL)}
        charts["partial"] = Chart([_partial(study, name) for name in drawn], params)
    return charts


def _binned(study: Study) -> Panel:
    """Gelman and Hill's (2007) binned residuals."""
    fitted = study.fit.fitted
    bins = equal_bins(fitted, int(np.clip(np.sqrt(len(fitted)), 4, 40)))
    size = np.bincount(bins)
    middle, residual = np.bincount(bins, fitted) / size, np.bincount(bins, study.design.y - fitted) / size
    margin = 2 * np.sqrt(np.bincount(bins, fitted * (1 - fitted))) / size
    layers = [layer("band", middle, low=-margin, high=margin, tone="muted"), layer("hline", y=[0], tone="muted")]
    return Panel("binned", [*layers, points(middle, residual)])


def _partial(study: Study, name: str) -> Panel:
    design, fit = study.design, study.fit
    own, x = design.own_columns[name], numbers(design.table.columns[name])
    rows = slice(None) if design.logistic else study.shown[:_POINTS_A_PANEL]
    x, part = x[rows], design.matrix[rows, :][:, own] @ fit.coefficients[own]
    if isinstance(fit, LogisticFit):
        bins = equal_bins(x, int(np.clip(len(x) // 30, 4, 24)))
        x, part, total = (np.bincount(bins, fit.weights * values) for values in (x, part, np.ones(len(x))))
        x, part = x / total, part / total
        layers = [points(x, part + np.bincount(bins, design.y - fit.fitted) / np.maximum(total, 0.5))]
    else:
        layers = [points(x, part + fit.residuals[rows]), *smooth(x, part + fit.residuals[rows])]
    along = np.argsort(x)[np.unique(np.linspace(0, len(x) - 1, 60).astype(int))]
    return Panel("partial", [*layers, layer("line", x[along], part[along], tone="muted")], {"column": name})
