"""All that a person sees: the command line, terminal output, figures and the report."""
