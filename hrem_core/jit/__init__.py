"""What lets one source run both interpreted and compiled. No mathematics of the paper here."""
