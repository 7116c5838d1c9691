"""The catalogue of certified problems. A new problem is one entry."""

from simulations.certified import CertifiedProblem, noisy, one_unit, parity, sawtooth, teacher
from simulations.problems.latent import (
    CertifiedLatent,
    chain_teacher,
    class_teacher,
    poisson_counts,
)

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
_LATENT = (
    poisson_counts(
        "deaths",
        "3 Poissons on deaths a day (Hasselblad 1969)",
        [162, 267, 271, 185, 111, 61, 27, 8, 3, 1],
        weights=[0.006729816353677, 0.3894764874207, 0.6037936962256],
        rates=[0.0, 1.355442608358, 2.697976628025],
    ),
    poisson_counts(
        "claims",
        "4 Poissons on insurance claims a year (Efron and Hastie 2016, table 6.1)",
        [7840, 1317, 239, 42, 14, 4, 4, 1],
        weights=[0.4099818431513, 0.1048869344025, 0.4766427836466, 0.008488438799577],
        rates=[0.0, 0.2326073811073, 0.3529086805658, 2.561697376314],
    ),
    poisson_counts(
        "illness",
        "4 Poissons on children's spells of illness (Böhning 2000)",
        [120, 64, 69, 72, 54, 35, 36, 25, 25, 19, 18, 18, 13, 4, 3, 6, 6, 5, 1, 3, 1, 2, 0, 1, 2],
        weights=[0.1969300669072, 0.4799753593966, 0.2692583093215, 0.05383626437467],
        rates=[0.1433898975944, 2.817284664725, 8.164170190605, 16.15582599118],
    ),
    class_teacher("classes-5", classes=5, items=6, unevenness=100, seed=1),
    class_teacher("classes-6", classes=6, items=6, unevenness=10, seed=1),
    class_teacher("classes-12", classes=12, items=8, unevenness=10, seed=1),
    chain_teacher("chain-3", states=3, symbols=3, length=4, seed=1),
)
# fmt: on

PERCEPTRONS: dict[str, CertifiedProblem] = {problem.name: problem for problem in _PROBLEMS}
LATENT: dict[str, CertifiedLatent] = {problem.name: problem for problem in _LATENT}
CATALOGUE: dict[str, CertifiedProblem | CertifiedLatent] = {**PERCEPTRONS, **LATENT}

DEFAULT_PROBLEMS = (
    "ramp",
    "valley",
    "xor",
    "noisy-teacher",
    "teacher-2-3",
    "parity3",
    "deaths",
    "claims",
)
# The default report has this one too. It is small, since each run has a data set of its own.
PLANTED = {
    "name": "planted-10",
    "model": "poisson-mixture",
    "components": 10,
    "planted": {"rows": 20},
}
