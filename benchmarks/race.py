"""hrem-plus against the peers on real mixtures and chains: `python -m benchmarks.race`.

Of these tables, only `discoveries` was used in tuning. A first study of every algorithm, with its
own seed, finds each best fit. The race then runs them from the same starts until they are within
0.05 of that fit. It needs R with MASS, mclust, lattice and poLCA.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.tables import table
from simulations import Study, run_study

GAUSSIAN = "gaussian-mixture"
# name: source, model, components, covariance
PROBLEMS = {
    "banknote": ("mclust banknote banknote[-1]", GAUSSIAN, 3, "full"),
    "diabetes": ("mclust diabetes diabetes[-1]", GAUSSIAN, 3, "full"),
    "wdbc": ("mclust wdbc wdbc[c(4, 26, 27)]", GAUSSIAN, 3, "full"),
    "wine": ("sklearn wine", GAUSSIAN, 4, "diag"),
    "quakes": ("datasets quakes quakes[1:3]", GAUSSIAN, 5, "full"),
    "arrests": ("datasets USArrests", GAUSSIAN, 4, "tied"),
    "air": ("datasets airquality na.omit(airquality[1:4])", GAUSSIAN, 3, "full"),
    "pima": ("MASS Pima.te Pima.te[c(2, 5, 6)]", GAUSSIAN, 3, "full"),
    "ethanol": ("lattice ethanol ethanol[c(1, 3)]", GAUSSIAN, 4, "full"),
    "election": ("poLCA election election[1:12]", "latent-classes", 4, None),
    "cheating": ("poLCA cheating", "latent-classes", 3, None),
    "geyser": ("MASS geyser geyser[1]", "gaussian-hmm", 3, "full"),
    "discoveries": ("datasets discoveries n = c(discoveries)", "poisson-hmm", 3, None),
}
STARTS = ["mix", "kmeans", "kmeans++", "random"]
# The stopping rules and sizes that were best on the tables that hrem-plus was tuned on.
PEERS = [
    {"name": "em-restarts", "accelerate": "anderson", "start": STARTS[::2], "epsilon_prime": 1e-3},
    {"name": "short-runs", "accelerate": "squarem", "start": STARTS[:2]},
]
LIBRARY = {"name": "scikit-learn", "start": STARTS[1:], "epsilon_prime": 1e-3}
RULES = {"budget": 6000, "tolerance": 0.05}


def entries(folder: Path) -> list[dict]:
    made = []
    for name, (source, model, components, covariance) in PROBLEMS.items():
        frame = table(source).drop(columns="target", errors="ignore")
        frame.to_csv(path := folder / f"{name}.csv", index=False)
        keys = {"data": path, "model": model, "components": components, "inputs": [*frame]}
        made.append({"name": name, **keys, **({"covariance": covariance} if covariance else {})})
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="a fifth of them for scikit-learn")
    parser.add_argument("--scikit-learn", action="store_true", help="race it too, in CPU time")
    runs, with_library = vars(parser.parse_args()).values()
    with tempfile.TemporaryDirectory() as folder:
        problems = entries(Path(folder))

        def study(**keys):
            return run_study(Study(problem=problems, **RULES, **keys), folder, jobs=1, notify=len)

        known = study(algorithm=["hrem-plus", *PEERS], runs=10, seed=1).problems
        print("Best fits:", {name: (facts.best, facts.reached_by) for name, facts in known.items()})
        problems = [p | {"optimum": known[p["name"]].best} for p in problems]
        ours = study(algorithm=["hrem-plus", *PEERS], runs=runs)
        print(*ours.notes, sep="\n")
        rows = ours.summary
        if with_library:
            theirs = study(algorithm=[LIBRARY, "em"], runs=runs // 5).summary
            rows = pd.concat([rows, theirs[theirs["algorithm"] != "em"]])
    # With no success, all that was spent is a lower limit on the cost, and stands in for it.
    spent = rows["runs"] * RULES["budget"]
    passes = rows.assign(cost=np.where(rows["successes"], rows["ert_passes"], spent))
    passes = passes.pivot(index="problem", columns="algorithm", values="cost")
    seconds = rows.pivot(index="problem", columns="algorithm", values="ert_seconds")
    plus, peers = passes["hrem-plus"], passes.drop(columns="hrem-plus")
    rates = ours.summary.query("algorithm == 'hrem-plus'").set_index("problem")["rate"]
    print(passes.round().assign(success=rates).to_string())
    ratios = peers.div(plus, axis=0)
    print("Passes of each peer over those of hrem-plus, as a geometric mean:")
    print(ratios.apply(lambda column: gmean(column.dropna())).round(2).to_string())
    best = ratios.min(axis=1)
    print(f"Of each problem's best peer: {gmean(best):.2f}, and at worst {best.min():.2f}")
    if not with_library:
        return
    library = seconds.filter(like="scikit-learn").min(axis=1).replace(np.inf, np.nan).dropna()
    print(
        f"CPU time of scikit-learn's best over ours, on the {len(library)} that it solved:", end=" "
    )
    print(gmean(library / seconds["hrem-plus"][library.index]).round(1))


if __name__ == "__main__":
    main()
