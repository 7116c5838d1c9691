"""The candidate's K against the oracle's."""

from math import isclose, log

from verification.checks.fields import Case
from verification.checks.perceptron import cases as perceptrons
from verification.checks.perceptron.candidate import Candidate
from verification.engine.check import Check, Violation
from verification.oracles import perceptron as oracle

# Relative to 1 + K. Sums of positive terms, and sums in log space, stay within 1e-12.
TOLERANCE = 1e-10


def _equals_oracle(candidate: Candidate, case: Case) -> None:
    w, problem = perceptrons.parse(case)
    expected, actual = oracle.kl(w, problem), candidate.kl(w, problem)
    if not abs(actual - expected) <= TOLERANCE * (1 + expected):
        hint = ": it is in bits, not nats" if isclose(actual * log(2), expected) else ""
        message = f"kl is off its definition by {actual - expected:.3g}{hint}"
        raise Violation(message, expected, actual)


ORACLE = Check(
    _equals_oracle,
    perceptrons.validate,
    lambda _: perceptrons.cases(scales=(1, 10, 100)),
    examples=100,
    afterwards=perceptrons.varied,
    shrinks=250,
)
CONFIDENT = Check(
    _equals_oracle, perceptrons.validate, lambda _: perceptrons.confidently_wrong(), examples=150
)
