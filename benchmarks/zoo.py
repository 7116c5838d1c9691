"""Run `hrem verify` on the zoo, and print the table of faults against checks as Markdown.

Under the first seed every check of the edited functions runs. Under the others a fault is run until
a check catches it. The exit status is 1 if a fault gets through or a sound candidate is accused.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from verification import verify
from verification.isolation.loading import load
from verification.registry import CANDIDATE_CHECKS
from zoo import CORRECT, FAULTS, VARIANTS, Specimen

EXAMPLE = Path(__file__).parents[1] / "examples" / "candidate.py"
SEARCHES = ["solis-wets", "hrem"]
AFFECTED = {"kl": ["kl", "em"], "em": ["kl", "em"], "solis-wets": SEARCHES, "hrem": ["hrem"]}
LEVELS = {info.id: info.level for info in CANDIDATE_CHECKS}


def ids_with(status, path, **settings):
    return [r.id for r in verify(path, out=None, **settings) if r.status in status.split()]


def sound_row(specimen: Specimen, path, seeds, **settings):
    """Its row, and whether the verdicts were right."""
    is_variant = specimen.name in VARIANTS
    settings |= {"only": SEARCHES if is_variant else []}
    runs = [ids_with("failed inconclusive", path, seed=seeds[0], **settings)]
    settings |= {"premises_only": is_variant}
    runs += [ids_with("failed inconclusive", path, seed=s, **settings) for s in seeds[1:]]
    wrong = [[c for c in run if LEVELS[c] == "premise" or not is_variant] for run in runs]
    print(f"| {specimen.name} | {specimen.what} | {short(runs[0])} | {wrong.count([])} |")
    return not any(wrong) and bool(runs[0]) == is_variant


def fault_row(specimen: Specimen, path, seeds, **settings):
    """Its row, whether it was always caught, and the checks that caught it under the first seed."""
    defined = vars(load(str(path)))
    affected = [
        prefix
        for prefix in AFFECTED[specimen.check.split(".")[0]]
        if {"em": "em_step", "solis-wets": "solis_wets"}.get(prefix, prefix) in defined
    ]
    caught, count = ids_with("failed", path, seed=seeds[0], only=affected, **settings), 0
    for seed in seeds[1:]:
        tries = ({"only": specimen.check}, {"only": affected, "fail_fast": True})
        count += any(ids_with("failed", path, seed=seed, **each, **settings) for each in tries)
    count += bool(caught)
    print(f"| {specimen.name} | {specimen.what} | {short(caught)} | {count} |")
    return count == len(seeds), caught


def family(check):
    """One name for a check of both searches."""
    return check.replace("solis-wets.", "*.") if check.startswith("solis-wets") else check


def short(checks):
    both = {c for c in checks if c.startswith("hrem") and c.replace("hrem", "solis-wets") in checks}
    names = [
        family(c) if c.replace("solis-wets", "hrem") in both else c for c in checks if c not in both
    ]
    return ", ".join(f"`{name}`" for name in names) or "none"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="specimens (default: all)")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--profile", default="default")
    parser.add_argument("--jobs", type=int)
    settings = vars(parser.parse_args())
    names, right, catches, alone = settings.pop("names"), True, Counter(), Counter()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:

        def chosen(specimens):
            kept = [s for s in specimens.values() if not names or s.name in names]
            return [(s, s.write(EXAMPLE, Path(folder))) for s in kept]

        print("| candidate | how it is written | fails | seeds right |\n|---|---|---|---|")
        for specimen, path in chosen(CORRECT | VARIANTS):
            right &= sound_row(specimen, path, **settings)
        print("\n| fault | change | caught by | seeds caught |\n|---|---|---|---|")
        for specimen, path in chosen(FAULTS):
            always, caught = fault_row(specimen, path, **settings)
            right &= always
            catches.update({kind(check) for check in caught})
            # --premises-only has no paper check to fall back on.
            needed = {kind(c) for c in [c for c in caught if LEVELS[c] == "premise"] or caught}
            alone.update(needed if len(needed) == 1 else ())
    print("\n| check | faults caught | of its own |\n|---|---|---|")
    for name in dict.fromkeys(map(kind, LEVELS)):
        print(f"| `{name}` | {catches[name]} | {alone[name]} |")
    return 0 if right else 1


def kind(check):
    twin = check.replace("hrem.", "solis-wets.")
    return family(twin if twin in LEVELS else check)


if __name__ == "__main__":
    sys.exit(main())
