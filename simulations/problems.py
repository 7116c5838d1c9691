"""The catalogue of certified problems, smallest first. A new problem is one entry."""

from simulations.certified import CertifiedProblem, noisy, one_unit, parity, sawtooth, teacher

# fmt: off
_PROBLEMS = (
    teacher("ramp", inputs=1, hidden=1, rows=6, seed=1),
    one_unit(
        "valley",
        "three labels that fall and rise, for one unit that can only do either",
        x=[[-1], [1], [3]],
        y=[0.9, 0.1, 0.6],
        witness=[-8.25220217, -9.95926299, -0.6190823, 8.99955089],
    ),
    sawtooth("sawtooth", inputs=1, tooth=3, seed=1),
    sawtooth("sawtooth3", inputs=3, tooth=2, seed=1),
    parity("xor", 2, witness=[
        -4.02838, -5.82408, -5.82408,
        -5.06014, 4.98541, 4.98541,
        -2.4351, 4.6368, 4.70129,
    ]),
    teacher("teacher-2-2", inputs=2, hidden=2, rows=16, seed=1),
    noisy("noisy-teacher", teacher("clean", inputs=2, hidden=2, rows=16, seed=2)),
    teacher("teacher-2-3", inputs=2, hidden=3, rows=32, seed=1),
    parity("parity3", 3, witness=[
        6.8127, -3.641, -3.641, -3.641,
        0.86545, 7.10348, 7.10348, 7.10348,
        -8.77585, -3.78697, -3.78697, -3.78697,
        7.29957, -5.01603, -4.94007, -5.48474,
    ]),
    teacher("teacher-3-4", inputs=3, hidden=4, rows=64, seed=1),
    parity("parity4", 4, witness=[
        7.83261, -2.66069, -2.66069, -2.66069, -2.66069,
        -7.65294, -2.61772, -2.61772, -2.61772, -2.61772,
        5.5907, 7.62663, 7.62663, 7.62663, 7.62663,
        -4.47593, 5.58348, 5.58348, 5.58348, 5.58348,
        2.7749, -6.48199, 6.70156, 6.05948, -5.83849,
    ]),
    teacher("teacher-4-5", inputs=4, hidden=5, rows=96, seed=1),
)
# fmt: on

CATALOGUE: dict[str, CertifiedProblem] = {problem.name: problem for problem in _PROBLEMS}

DEFAULT_PROBLEMS = ("ramp", "valley", "xor", "noisy-teacher", "teacher-2-3", "parity3")
