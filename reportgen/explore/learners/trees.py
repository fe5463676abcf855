"""Decision trees. A regression tree on a 0/1 target splits as Gini impurity does, and its leaves are probabilities."""

import heapq
from typing import Any

import numpy as np

from reportgen.explore.training import ModelPath, Training

_LEAF_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512, 1024)


def smallest_leaf(rows: int) -> int:
    return 5 if rows >= 100 else 1


def leaf_counts(rows: int, most: int) -> np.ndarray:
    return np.array([count for count in _LEAF_COUNTS if count <= min(most, 0.8 * rows / smallest_leaf(rows))])


def _grow(training: Training, most_columns: int | None, seed: int, **limits: Any) -> tuple[Any, np.ndarray, np.ndarray]:
    """A fitted tree's structure, the rate that each node predicts, and the leaf of each row of the sample."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    x = training.unscaled[:, training.most_promising(most_columns)].astype(np.float32)
    # The tree's test for a pure node is absolute, so it needs a target of ordinary size.
    response, unit = training.response, training.sample.response.per_exposure.std() or 1.0
    with config_context(skip_parameter_validation=True):
        model = DecisionTreeRegressor(random_state=seed, **limits)
        y = (response.per_exposure - response.rate) / unit
        weights = response.exposure if response.weights is None else response.relative_weights
        model.fit(np.asfortranarray(x[training.rows]), y, weights, check_input=False)
    tree = model.tree_
    rates = tree.value[:, 0, 0] * unit + response.rate
    rates = training.family.leaf_rates(rates, tree.weighted_n_node_samples, response.rate)
    return tree, rates, model.apply(x, check_input=False)


def _best_first(tree: Any) -> list[int]:
    """The nodes that split, in the order of growth: each time, the leaf whose split removes most impurity."""
    left, right, impurity = tree.children_left, tree.children_right, tree.impurity * tree.weighted_n_node_samples
    gains = np.round((impurity - impurity[left] - impurity[right]) / max(impurity[0], 1e-300), 12)
    # Of equal gains, the split that the tree itself made first.
    splits = {node: (-gains[node], left[node], node) for node in np.flatnonzero(left > 0).tolist()}
    waiting, order = [splits[0]] if splits else [], []
    while waiting:
        order.append(node := heapq.heappop(waiting)[-1])
        for child in splits.keys() & {left[node], right[node]}:
            heapq.heappush(waiting, splits[child])
    return order


def by_size(training: Training, counts: np.ndarray, most_columns: int | None, seed: int) -> ModelPath:
    """One tree, grown best split first, read at every size: its first k splits are the tree with k + 1 leaves."""
    tree, rates, leaf = _grow(
        training, most_columns, seed,
        max_leaf_nodes=max(int(counts[-1]), 2), min_samples_leaf=smallest_leaf(len(training.sample)),
    )  # fmt: skip
    split = np.array(_best_first(tree), dtype=int)
    parent, leaves_needed = np.zeros(tree.node_count, dtype=int), np.ones(tree.node_count, dtype=int)
    for children in (tree.children_left[split], tree.children_right[split]):
        parent[children], leaves_needed[children] = split, np.arange(len(split)) + 2
    ancestor, by_node = np.arange(tree.node_count), []
    for count in counts[::-1]:
        while (too_late := leaves_needed[ancestor] > count).any():
            ancestor[too_late] = parent[ancestor[too_late]]
        by_node.append(rates[ancestor])
    return ModelPath(training.sample.response.times_exposure(np.column_stack(by_node[::-1])[leaf]))


def by_limit(training: Training, limit: str, values: np.ndarray, seed: int) -> ModelPath:
    """One tree for each value of `min_samples_leaf` or `ccp_alpha`."""
    floor = {"min_samples_leaf": max(smallest_leaf(len(training.sample)), len(training.sample) // 2000)}
    grown = (_grow(training, None, seed, **floor | {limit: value}) for value in values.tolist())
    return ModelPath(training.sample.response.times_exposure(np.column_stack([r[leaf] for _, r, leaf in grown])))
