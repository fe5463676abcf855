"""Predictions against outcomes, with no knowledge of the model that made them."""
