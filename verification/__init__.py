"""Checks of the convergence theorem's premises, for any implementation."""
