"""Checks of an EM algorithm for any model."""
