"""From a Table to fitted models: formula, design matrix, folds, solvers and the exploratory learners."""
