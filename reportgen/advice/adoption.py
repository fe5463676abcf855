"""The exact options, or lines of scikit-learn, that adopt a remedy."""

from dataclasses import replace

from reportgen.model.prepare import BLANK, usable_rows
from reportgen.model.study import Study
from reportgen.model.terms import Factor, Formula, Term, quoted

_WORTH_A_DOT = 6


def options_for(formula: Formula, study: Study) -> list[str]:
    """The shortest options that turn the study's model into `formula`."""
    current, summary = study.design.formula, study.extras.summary
    assert summary is not None
    reasons = {column.name: column.reason.code for column in summary.columns if column.reason}
    has_blank_level = any(BLANK in column.levels for column in summary.columns)
    blanks = ["--keep-blanks"] * (has_blank_level and not study.settings.formula)
    choices = [["--formula", formula.spelling, *blanks]]

    kept = set(formula.terms)
    in_dot = [
        c.name
        for c in summary.columns
        if c.role == "predictor" or reasons.get(c.name) not in (None, "dropped", "segment")
    ]
    structural = (study.roles.time, study.roles.group, study.roles.id)
    plain = {name: Term((Factor.of(name),)) for name in in_dot if name not in structural}
    if len(kept) > _WORTH_A_DOT:
        removed = "".join(f" - {quoted(name)}" for name, term in plain.items() if term not in kept)
        dotted = set(plain.values())
        added = "".join(f" + {term.spelling}" for term in formula.terms if term not in dotted)
        spelt = f"{formula.target.spelling} ~ .{removed}{added}{'' if formula.intercept else ' + 0'}"
        choices.append(["--formula", spelt, *blanks])

    remaining = set(formula.predictors)
    gone = [name for name in current.predictors if name not in remaining]
    # Dropping a gappy column could let an emptier one in, which was never tried.
    if current.without(set(gone)) == formula and "too-many-blanks" not in reasons.values():
        drops = [word for name in gone for word in ("--drop", name)]
        return drops if len(gone) <= 3 else min([drops, *choices], key=lambda words: len(" ".join(words)))
    return min(choices, key=lambda words: len(" ".join(words)))


def rows_regained(formula: Formula, study: Study) -> int:
    """How many rows were lost only to blanks in the columns that `formula` drops."""
    whole, settings = study.extras.whole, study.settings
    if whole is None or len(whole) == len(study.design) or formula.predictors == study.design.formula.predictors:
        return 0
    structure = [name for name in (study.roles.time, study.roles.group) if name]
    needed = {name: whole.columns[name] for name in (*formula.target.columns, *formula.predictors, *structure)}
    used = usable_rows(replace(whole, columns=needed), formula, structure, settings.blanks_are_levels)
    return len(used[0]) - len(study.design)


def scikit_learn_lines(name: str, size: float, rows: int, logistic: bool, screened_to: int | None) -> str:
    """Code that fits a penalised candidate, given the model's columns as X and its target as y."""
    l1_ratio = {"lasso": 1, "elastic_net": 0.5}.get(name)
    imports = {"sklearn.pipeline": "make_pipeline", "sklearn.preprocessing": "StandardScaler"}
    steps = ["StandardScaler()"]
    if screened_to:
        imports["sklearn.feature_selection"] = "SelectKBest, f_regression"
        steps.append(f"SelectKBest(f_regression, k={screened_to})")
    if name == "components":
        imports["sklearn.decomposition"] = "PCA"
        steps.append(f"PCA({int(size)})")
        last = 'LogisticRegression(C=float("inf"))' if logistic else "LinearRegression()"
    elif logistic and l1_ratio:
        last = f'LogisticRegression(C={1 / (size * rows):.4g}, l1_ratio={l1_ratio}, solver="saga", max_iter=5000)'
    elif logistic:
        last = f"LogisticRegression(C={1 / size:.4g}, max_iter=5000)"
    else:
        estimator = {"ridge": "Ridge", "lasso": "Lasso", "elastic_net": "ElasticNet"}[name]
        last = f"{estimator}(alpha={size:.4g}{', max_iter=10_000' if l1_ratio else ''})"
    imports["sklearn.linear_model"] = last.partition("(")[0]
    lines = [f"from {module} import {names}" for module, names in sorted(imports.items())]
    return "\n".join([*lines, "", f"model = make_pipeline({', '.join([*steps, last])})", "model.fit(X, y)"])
