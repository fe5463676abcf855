"""From a Table to a fitted model: its spec, family, solvers and folds."""
