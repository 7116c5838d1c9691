"""One algorithm a file. Each defines one iteration; `hrem_core.driver` repeats it."""
