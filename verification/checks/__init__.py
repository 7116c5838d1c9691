"""The list of checks. To add one, write its `Check` and add a line to the list."""

from verification.verdict import CheckInfo, Level

_PREFIXES = {"kl": "kl", "em_step": "em", "solis_wets": "solis-wets", "hrem": "hrem"}
_SEARCHES = "solis_wets hrem"

# The functions that it judges, the end of its id, its level, its Check, and what it says.
# fmt: off
_CHECKS: list[tuple[str, str, Level, str, str]] = [
    ("kl", "oracle", "premise", "perceptron.kl:ORACLE",
     "K equals its definition, in nats, with uneven weights."),
    ("kl", "confident", "premise", "perceptron.kl:CONFIDENT",
     "K stays accurate where the model is confidently wrong."),
    ("em_step", "box", "premise", "perceptron.em:BOX",
     "An em step stays finite and in the box."),
    ("em_step", "monotone", "premise", "perceptron.em:MONOTONE",
     "Theorem 1: K(W) = K(W, Q) >= K(W', Q) >= K(W'), so an em step never raises K."),
    ("em_step", "progress", "premise", "perceptron.em:PROGRESS",
     "An em step makes progress where the projected gradient is clearly not zero."),
    ("em_step", "fixed-points", "premise", "perceptron.em:FIXED_POINTS",
     "Where em steps settle, every coordinate of the projected gradient of K is near zero."),
    (_SEARCHES, "monotone", "premise", "search.acceptance:MONOTONE",
     "No iteration raises K, however slightly."),
    (_SEARCHES, "absorbing", "premise", "search.acceptance:ABSORBING",
     "A better region, once hit, is entered and never left: W_tol is absorbing."),
    (_SEARCHES, "nan", "premise", "search.acceptance:NAN",
     "A NaN at a trial point loses its comparison, and the search goes on."),
    (_SEARCHES, "box", "premise", "search.usability:BOX",
     "No point outside the box is evaluated or returned."),
    (_SEARCHES, "iterations", "premise", "search.usability:ITERATIONS",
     "The run has the number of iterations that was asked for."),
    (_SEARCHES, "seed", "premise", "search.usability:SEED",
     "A run repeats under one seed and differs under another."),
    ("hrem", "searches", "premise", "search.rules:SEARCHES",
     "Whenever em stalls, the random search starts."),
    (_SEARCHES, "spread", "premise", "search.reach:SPREAD",
     "Positive hit probability: the proposals keep their spread after thousands of failures."),
    (_SEARCHES, "coverage", "premise", "search.reach:COVERAGE",
     "Positive hit probability: the proposals have full rank and reach every region of the box."),
    (_SEARCHES, "tails", "premise", "search.reach:TAILS",
     "Positive hit probability: no bound on the step hides the far side of the box."),
    (_SEARCHES, "moves", "paper", "search.rules:MOVES",
     "W + xi is taken if it is strictly better, else the reflected W - xi if that is."),
    (_SEARCHES, "faces", "paper", "search.proposals:FACES",
     "A trial point outside the box just loses its comparison."),
    (_SEARCHES, "normal", "paper", "search.proposals:NORMAL",
     "The proposals are independent draws from N(b, sigma^2 I)."),
    (_SEARCHES, "bias", "paper", "search.bias:BIAS",
     "The mean b becomes 0.4 xi + 0.2 b, b - 0.4 xi or 0.5 b in the three cases."),
    ("hrem", "switching", "paper", "search.rules:SWITCHING",
     "em runs until it gains less than epsilon', the search until one move gains more than "
     "max(G K2, epsilon)."),
    ("hrem", "stopping", "paper", "search.rules:STOPPING",
     "The run stops after the first iteration that ends with K < epsilon, and not before."),
    ("hrem", "em-count", "paper", "search.rules:EM_COUNT",
     "At most 2h + 3 iterations are em steps, with h = floor((K(W0) - K*) / epsilon)."),
]
_MODEL_CHECKS: list[tuple[str, Level, str]] = [
    ("valid", "premise",
     "Parameters stay finite, and keep their constraints, their shapes and their fixed entries."),
    ("repeatable", "premise", "The same input gives the same output."),
    ("updates", "premise",
     "The step updates every entry that is not fixed, and the objective depends on them."),
    ("monotone", "premise", "The objective, with the penalty if there is one, never rises."),
    ("settled", "premise", "The iteration ends only where no small feasible move is downhill."),
    ("stable", "premise", "The iteration does not, as a rule, end on saddle points."),
    ("recovery", "premise",
     "On simulated data, the objective does not prefer other parameters to the true ones."),
    ("fit", "premise",
     "The fitting loop reports the objective at its result, which is no worse than its start."),
    ("textbook", "paper",
     "The step is m_step of posterior, and textbook EM where the family is known."),
]
# fmt: on

MODEL_CHECKS = [
    CheckInfo(f"subject.{name}", level, "step", f"{__name__}.model.{name}:CHECK", statement)
    for name, level, statement in _MODEL_CHECKS
]

CANDIDATE_CHECKS = [
    CheckInfo(f"{prefix}.{name}", level, function, f"{__name__}.{home}", statement)
    for function, prefix in _PREFIXES.items()
    for functions, name, level, home, statement in _CHECKS
    if function in functions.split()
]
