import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reportgen
from tests.tables import linear, metrics

seeds = st.integers(0, 10_000)
few = settings(max_examples=8)


def flawed(seed):
    frame = linear(150, seed)
    return frame.assign(y=frame.y + (seed % 3) * frame.c**2, twin=frame.a + 0.1 * np.sin(frame.y * 99))


def conclusions(audit):
    return {(f.code, f.severity) for f in audit.findings}, audit.verdicts


@few
@given(seeds, st.sampled_from(["a", "b", "y"]), st.integers(-8, 8))
def test_rescaling_a_column_changes_no_conclusion(seed, column, power):
    frame = flawed(seed)
    before, after = (
        reportgen.audit(f, formula="y ~ .") for f in (frame, frame.assign(**{column: frame[column] * 10.0**power}))
    )
    assert conclusions(after) == conclusions(before)
    np.testing.assert_allclose(after.table("fit", "coefficients").p, before.table("fit", "coefficients").p, rtol=1e-6)
    np.testing.assert_allclose(
        after.table("complexity", "models").cv_score, before.table("complexity", "models").cv_score, atol=0.01
    )


@few
@given(seeds)
def test_shuffling_rows_changes_no_conclusion(seed):
    frame = flawed(seed)
    before, after = (reportgen.audit(f, formula="y ~ .") for f in (frame, frame.sample(frac=1, random_state=seed)))
    assert conclusions(after) == conclusions(before)
    np.testing.assert_allclose(
        after.table("fit", "coefficients").estimate, before.table("fit", "coefficients").estimate
    )


@few
@given(seeds, st.integers(12, 80), st.sampled_from(["y ~ .", "y ~ a * b", "y ~ poly(a, 3)"]))
def test_sums_of_squares_add_up(seed, rows, formula):
    frame = linear(rows, seed)
    anova = metrics(reportgen.audit(frame, formula=formula), "anova")
    assert anova["ess"] + anova["rss"] == pytest.approx(((frame.y - frame.y.mean()) ** 2).sum())
    assert anova["tss"] == pytest.approx(anova["ess"] + anova["rss"])
    assert anova["df_model"] + anova["df_residual"] == rows - 1
