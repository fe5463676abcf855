"""Learners: each turns one training set into a path of models, from the simplest to the most complex."""
