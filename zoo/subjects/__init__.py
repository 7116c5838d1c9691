"""Subjects whose verdict is known.

Each is a few edits to `examples/subjects/numpy_mixture.py`, or to a correct subject in `styles`.
"""

from zoo import _read

CORRECT = _read("subjects/correct")
VARIANTS = _read("subjects/variants")  # sound, and not textbook EM
FAULTS = _read(
    "subjects/faults", "subjects/wider_faults", "subjects/later_faults", "subjects/published_faults"
)
