"""The report: one self-contained page, and its figures and tables as files."""
