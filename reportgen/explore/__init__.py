"""Rival models, tried on a seeded sample: trees, polynomials, penalised paths and selection."""
