"""Algebra on formulas: normal forms, derivatives, factors, sums and signs."""
