"""A problem: the density, its support and the parameter space."""
