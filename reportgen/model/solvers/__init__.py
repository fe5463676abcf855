"""Least squares and Newton's method, which share one factorisation among many fits, and the tests that rest on them."""
