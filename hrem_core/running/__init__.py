"""A run: the count of passes, the best point, the driver and the result."""
