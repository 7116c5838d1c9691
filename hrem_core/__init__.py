"""The model and the algorithms."""
