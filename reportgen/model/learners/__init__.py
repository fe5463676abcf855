"""Learners: each turns one training set into a family of models, from the simplest to the most complex."""
