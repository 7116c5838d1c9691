"""The local methods of `hrem-plus`. Each has `w`, `value`, `step` and `restart`."""
