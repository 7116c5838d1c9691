"""The checks of candidates. To add one, write its `Check` and add a line to the list."""

from verification.results import CheckInfo, Level

_PREFIXES = {"kl": "kl", "em_step": "em", "solis_wets": "solis-wets", "hrem": "hrem"}
_SEARCHES = "solis_wets hrem"

# The functions that it judges, the end of its id, its level, its Check, and what it says.
# fmt: off
_CHECKS: list[tuple[str, str, Level, str, str]] = [
    ("kl", "oracle", "premise", "kl:ORACLE",
     "K equals its definition, in nats, with uneven weights."),
    ("kl", "confident", "premise", "kl:CONFIDENT",
     "K stays accurate where the model is confidently wrong."),
    ("em_step", "box", "premise", "em:BOX",
     "An em step stays finite and in the box."),
    ("em_step", "monotone", "premise", "em:MONOTONE",
     "Theorem 1: K(W) = K(W, Q) >= K(W', Q) >= K(W'), so an em step never raises K."),
    ("em_step", "progress", "premise", "em:PROGRESS",
     "An em step makes progress where the projected gradient is clearly not zero."),
    ("em_step", "fixed-points", "premise", "em:FIXED_POINTS",
     "Where em steps settle, every coordinate of the projected gradient of K is near zero."),
    (_SEARCHES, "monotone", "premise", "descent:MONOTONE",
     "No iteration raises K, however slightly."),
    (_SEARCHES, "absorbing", "premise", "descent:ABSORBING",
     "A better region, once hit, is entered and never left: W_tol is absorbing."),
    (_SEARCHES, "nan", "premise", "descent:NAN",
     "A NaN at a trial point loses its comparison, and the search goes on."),
    (_SEARCHES, "box", "premise", "conduct:BOX",
     "No point outside the box is evaluated or returned."),
    (_SEARCHES, "iterations", "premise", "conduct:ITERATIONS",
     "The run has the number of iterations that was asked for."),
    (_SEARCHES, "seed", "premise", "conduct:SEED",
     "A run repeats under one seed and differs under another."),
    ("hrem", "searches", "premise", "rules:SEARCHES",
     "Whenever em stalls, the random search starts."),
    (_SEARCHES, "spread", "premise", "reach:SPREAD",
     "Positive hit probability: the proposals keep their spread after thousands of failures."),
    (_SEARCHES, "coverage", "premise", "reach:COVERAGE",
     "Positive hit probability: the proposals have full rank and reach every region of the box."),
    (_SEARCHES, "tails", "premise", "reach:TAILS",
     "Positive hit probability: no bound on the step hides the far side of the box."),
    (_SEARCHES, "moves", "paper", "rules:MOVES",
     "W + xi is taken if it is strictly better, else the reflected W - xi if that is."),
    (_SEARCHES, "faces", "paper", "proposals:FACES",
     "A trial point outside the box just loses its comparison."),
    (_SEARCHES, "normal", "paper", "proposals:NORMAL",
     "The proposals are independent draws from N(b, sigma^2 I)."),
    (_SEARCHES, "bias", "paper", "bias:BIAS",
     "The mean b becomes 0.4 xi + 0.2 b, b - 0.4 xi or 0.5 b in the three cases."),
    ("hrem", "switching", "paper", "rules:SWITCHING",
     "em runs until it gains less than epsilon', the search until one move gains more than "
     "max(G K2, epsilon)."),
    ("hrem", "stopping", "paper", "rules:STOPPING",
     "The run stops after the first iteration that ends with K < epsilon, and not before."),
    ("hrem", "em-count", "paper", "rules:EM_COUNT",
     "At most 2h + 3 iterations are em steps, with h = floor((K(W0) - K*) / epsilon)."),
]
# fmt: on

CANDIDATE_CHECKS = [
    CheckInfo(f"{prefix}.{name}", level, function, f"{__name__}.{home}", statement)
    for function, prefix in _PREFIXES.items()
    for functions, name, level, home, statement in _CHECKS
    if function in functions.split()
]
