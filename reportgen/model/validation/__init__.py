"""Folds, and the scores of predictions for rows that a fit has not seen."""
