"""Monte Carlo studies on problems with certified optima."""
