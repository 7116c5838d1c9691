"""Default numbers of runs and passes for users' models and tables, from what a pass costs.

They depend on neither the clock nor the cores, so that the same command gives the same rows.
"""

from collections.abc import Sequence

from simulations.study.planned_algorithms import PlannedAlgorithm
from simulations.study.planned_problems import PlannedProblem
from simulations.study.schema import Study

# (runs, budget), from the largest down.
LADDER = (
    (200, 10_000), (200, 5000), (100, 5000), (100, 3000), (100, 2000), (60, 2000), (50, 1500),
    (40, 1000), (30, 1000), (30, 600), (20, 500), (20, 300), (10, 300), (10, 200), (5, 200),
    (5, 100),
)  # fmt: skip
# CPU seconds. A table is given more only where that buys a study of a useful size.
MODEL_SECONDS, TABLE_SECONDS, LARGE_TABLE_SECONDS = 80.0, 14.0, 140.0
USEFUL = (40, 1000)


def sized(
    study: Study, problems: Sequence[PlannedProblem], algorithms: Sequence[PlannedAlgorithm]
) -> Study:
    """The study with `runs` and `budget` filled in. What it gives itself is kept."""
    own = [
        p for p in problems if p.facts.kind != "certified" and "perceptron" not in p.traits.offers
    ]
    given = {key: getattr(study, key) for key in {"runs", "budget"} & study.model_fields_set}
    if not own or len(given) == 2:
        return study

    # An accelerated peer soon reaches the best fit, and stops there.
    algorithms = [a for a in algorithms if "accelerate" not in a.facts.settings] or algorithms

    def seconds(size: tuple[int, int]) -> float:
        runs, budget = given.get("runs", size[0]), given.get("budget", size[1])
        return runs * sum(
            a.algorithm.usual_passes(budget)
            * (
                p.traits.pass_seconds
                + a.algorithm.overhead * (1 if "compiled" in p.traits.offers else 2)
            )
            for p in own
            for a in algorithms
            if not a.algorithm.refusal("", p.traits.offers)
        )

    def fits(size: tuple[int, int]) -> bool:
        if any("compiled" not in p.traits.offers for p in own):
            return seconds(size) <= MODEL_SECONDS
        return seconds(size) <= (LARGE_TABLE_SECONDS if size <= USEFUL else TABLE_SECONDS)

    runs, budget = next(filter(fits, LADDER), LADDER[-1])
    return study.replace(**{"runs": runs, "budget": budget} | given)
