"""Python that fits a penalised candidate, given the model's columns as X and its target as y."""

from reportgen.explore.learners.penalised import ELASTIC_NET_L1_RATIO
from reportgen.model.families.base import Penalty
from reportgen.model.spec.target import Target

_L1_RATIOS = {"lasso": 1, "elastic_net": ELASTIC_NET_L1_RATIO}


def penalised_code(name: str, size: float, rows: int, target: Target, screened_to: int | None) -> str:
    """`size` is the setting that tuning chose: a penalty, or a number of components."""
    imports = {"sklearn.pipeline": "make_pipeline", "sklearn.preprocessing": "StandardScaler"}
    steps, penalty = ["StandardScaler()"], None
    if screened_to:
        imports["sklearn.feature_selection"] = "SelectKBest, f_regression"
        steps.append(f"SelectKBest(f_regression, k={screened_to})")
    if name == "components":
        imports["sklearn.decomposition"] = "PCA"
        steps.append(f"PCA({int(size)})")
    else:
        penalty = Penalty(size / rows, 0, rows) if name == "ridge" else Penalty(size, _L1_RATIOS[name], rows)

    if estimator := target.family.scikit_learn_model(penalty):
        imports["sklearn.linear_model"] = estimator.partition("(")[0]
        weighted = [f"{step.partition('(')[0].lower()}__sample_weight=w" for step in (steps[0], estimator)]
        fit = (
            ["w = weights / weights.mean()", f"model.fit(X, y, {', '.join(weighted)})"]
            if target.weights
            else ["model.fit(X, y)"]
        )
        first, last = [], [f"model = make_pipeline({', '.join([*steps, estimator])})", *fit]
    else:
        first, last = ["import statsmodels.api as sm"], _with_statsmodels(steps, penalty, target)
    return "\n".join(
        [*first, *(f"from {module} import {names}" for module, names in sorted(imports.items())), "", *last]
    )


def _with_statsmodels(steps: list[str], penalty: Penalty | None, target: Target) -> list[str]:
    exposure = ", exposure=exposure" if target.exposure else ""
    lines = [
        f"Z = sm.add_constant(make_pipeline({', '.join(steps)}).fit_transform(X, y))",
        f"glm = sm.GLM(y, Z, family=sm.families.{target.family.statsmodels_name}(){exposure})",
    ]
    if penalty is None:
        return [*lines, "model = glm.fit()"]
    return [
        *lines,
        f"alpha = [0] + [{penalty.alpha:.4g}] * (Z.shape[1] - 1)  # the intercept has no penalty",
        f"model = glm.fit_regularized(alpha=alpha, L1_wt={penalty.l1_ratio:g})",
    ]
