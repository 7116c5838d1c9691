"""A model: the door that reads it, the caller of its functions, and its parameters."""
