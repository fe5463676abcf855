"""Decision trees. A regression tree on a 0/1 target splits as Gini impurity does, and its leaves are probabilities."""

from typing import Any

import numpy as np

from reportgen.model.training import Family, Training

_LEAF_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512, 1024)


def smallest_leaf(rows: int) -> int:
    return 5 if rows >= 100 else 1


def leaf_counts(rows: int, most: int) -> np.ndarray:
    return np.array([count for count in _LEAF_COUNTS if count <= min(most, 0.8 * rows / smallest_leaf(rows))])


def _grow(training: Training, most_columns: int | None, seed: int, **limits: Any) -> tuple[Any, np.ndarray]:
    """A fitted tree's structure, and the leaf that each row of the design falls in."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    x = training.everyone[:, training.most_promising(most_columns)].astype(np.float32)
    # The tree's test for a pure node is absolute, so it needs a target of ordinary size.
    y = (training.y - training.y_mean) / training.design.y.std()
    with config_context(skip_parameter_validation=True):
        tree = DecisionTreeRegressor(random_state=seed, **limits)
        tree.fit(np.asfortranarray(x[training.rows]), y, check_input=False)
    return tree.tree_, tree.tree_.apply(x)


def _means(training: Training, tree: Any) -> np.ndarray:
    means = tree.value[:, 0, 0] * training.design.y.std() + training.y_mean
    return np.clip(means, 0, 1) if training.logistic else means


def by_size(training: Training, counts: np.ndarray, most_columns: int | None, seed: int) -> Family:
    """One tree, grown best split first, read at every size: its first k splits are the tree with k + 1 leaves."""
    tree, leaf = _grow(
        training, most_columns, seed,
        max_leaf_nodes=max(int(counts[-1]), 2), min_samples_leaf=smallest_leaf(len(training.design)),
    )  # fmt: skip
    parent = np.zeros(tree.node_count, dtype=int)
    split = np.flatnonzero(tree.children_left > 0)
    parent[tree.children_left[split]] = parent[tree.children_right[split]] = split
    means, ancestor, by_node = _means(training, tree), np.arange(tree.node_count), []
    for count in counts[::-1]:
        # Nodes are numbered as they are made, two to a split.
        while (too_late := ancestor >= 2 * count - 1).any():
            ancestor[too_late] = parent[ancestor[too_late]]
        by_node.append(means[ancestor])
    return Family(np.column_stack(by_node[::-1])[leaf])


def by_limit(training: Training, limit: str, values: np.ndarray, seed: int) -> Family:
    """One tree for each value of `min_samples_leaf` or `ccp_alpha`."""
    floor = {"min_samples_leaf": max(smallest_leaf(len(training.design)), len(training.design) // 2000)}
    grown = (_grow(training, None, seed, **floor | {limit: value}) for value in values.tolist())
    return Family(np.column_stack([_means(training, tree)[leaf] for tree, leaf in grown]))
