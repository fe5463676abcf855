"""However the rows are cut into blocks, the numbers are the same."""

import json

import numpy as np
import pytest

import reportgen
from reportgen.model import blocks
from reportgen.model.blocks import BlockMatrix
from tests.tables import binary, counts, linear


def flawed():
    frame = linear(400)
    frame = frame.assign(y=frame.y + frame.c**2 + frame.b * np.sin(np.arange(400)), day=np.arange(400) // 3)
    return frame.assign(y=frame.y.mask(frame.index == 9, 200))


MODELS = {
    "flawed": (flawed(), {"formula": "y ~ a + b + c + g", "time": "day", "errors": "hac", "reduced": "~ a"}),
    "logistic": (binary().assign(shop=np.arange(400) % 25), {"target": "won", "group": "shop", "errors": "cluster"}),
    "poisson": (counts(400, theta=3), {"target": "n", "exposure": "t", "holdout": 0.2}),
}


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, f"{path}.{key}") if key != "charts" else ()
    else:
        yield path, value


@pytest.fixture
def small_blocks(monkeypatch):
    def cut():
        monkeypatch.setattr(blocks, "BLOCK_CELLS", 1)
        monkeypatch.setattr(blocks, "FEWEST_BLOCK_ROWS", 37)

    return cut


@pytest.mark.parametrize(("frame", "options"), MODELS.values(), ids=MODELS)
def test_an_audit_in_many_blocks_is_the_audit_in_one(frame, options, small_blocks):
    def numbers():
        audit = json.loads(reportgen.audit(frame, **options).to_bytes("json"))
        return dict(leaves({part: audit[part] for part in ("checks", "findings", "verdicts")}))

    whole = numbers()
    small_blocks()
    close = {key: pytest.approx(v, rel=1e-6, abs=1e-9) if isinstance(v, float) else v for key, v in whole.items()}
    assert numbers() == close


def test_each_reduction_is_the_matrix_product(small_blocks):
    small_blocks()
    rng = np.random.default_rng(0)
    x, b, v = rng.normal(size=(500, 4)), rng.normal(size=(4, 2)), rng.uniform(size=500)
    matrix = BlockMatrix(x)
    assert max(matrix.map(lambda rows, block: len(block))) == 37
    np.testing.assert_allclose(matrix.times(b), x @ b)
    np.testing.assert_allclose(matrix.cross(v), x.T @ v)
    np.testing.assert_allclose(matrix.gram(v), x.T @ (x * v[:, None]))
    assert matrix.sum(lambda rows, block: (len(block), block.sum())) == pytest.approx((500, x.sum()))
