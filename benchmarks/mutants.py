"""Mutate the steps of the zoo's sound models, and print how many harmful mutants are caught.

An oracle that uses none of the checks says which are harmful. Those are "subtle" unless a run's
first defect is an exception, a value that is not finite, or a wrong shape. It needs Linux.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.mutation import oracle
from benchmarks.mutation.confinement import confined
from benchmarks.mutation.oracle import Finding, Oracle, starts_of, step_of
from benchmarks.mutation.population import digest, module_of, mutants_of, shuffled
from benchmarks.mutation.report import Row, print_report
from benchmarks.mutation.verdicts import Outcome, run_checks
from benchmarks.subjects import EXAMPLE
from verification.isolation.models import read_model
from verification.registry import PROFILES
from zoo.subjects import CORRECT

LOST = "ran out of time or memory"


def main():
    options = parse_options()
    models, population = {}, []
    for name in options.names or CORRECT:
        with tempfile.TemporaryDirectory() as folder:
            source = CORRECT[name].write(EXAMPLE, Path(folder)).read_text("utf-8")
        if not (model := read_model(module_of(source))).stochastic:
            models[name] = model
            population += mutants_of(name, source, set(starts_of(model)[0][0]))
    population = shuffled(population, options.seed)
    mutants = population[: options.count]
    findings = classify(mutants, models, options.cache, options.jobs)
    outcomes = confined(
        lambda mutant: run_checks(mutant, options.seed, PROFILES[options.profile]),
        mutants,
        options.jobs,
        Outcome("lost", message=LOST),
    )
    outcomes = dict(with_progress("checked", outcomes, len(mutants)))
    print(
        f"{len(mutants)} of the {len(population)} mutants of {len(models)} models; "
        f"profile {options.profile}, seed {options.seed}"
    )
    print_report([Row(mutant, findings[mutant], outcomes[mutant]) for mutant in mutants])


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="models (default: all)")
    parser.add_argument("--seed", type=int, default=0, help="of the sample and of the checks")
    parser.add_argument("--count", type=int, default=1000, help="mutants in the sample")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--profile", choices=PROFILES, default="default")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path(tempfile.gettempdir()) / "hrem-mutants",
        help="a folder for the oracle's findings",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in CORRECT]:
        parser.error(f"no sound model is named {', '.join(unknown)}")
    if min(options.count, options.jobs) < 1:
        parser.error("--count and --jobs must be at least 1")
    return options


def classify(mutants, models, folder, jobs):
    """Each mutant's finding. One is kept until the mutant, its model or the oracle changes."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"findings-{digest(Path(oracle.__file__).read_text('utf-8')):.12}.jsonl"
    path.touch()
    known = dict(map(json.loads, path.read_text("utf-8").splitlines()))
    keys = {mutant: digest(mutant.sound, mutant.steps) for mutant in mutants}
    new = [mutant for mutant in mutants if keys[mutant] not in known]
    oracles = {name: Oracle(models[name]) for name in {mutant.model for mutant in new}}
    findings = confined(
        lambda mutant: oracles[mutant.model].classify(step_of(mutant.load())),
        new,
        jobs,
        Finding("unclear", LOST),
    )
    with path.open("a", buffering=1, encoding="utf-8") as file:
        for mutant, finding in with_progress("classified", findings, len(new)):
            known[keys[mutant]] = finding
            file.write(json.dumps([keys[mutant], finding]) + "\n")
    return {mutant: Finding(*known[key]) for mutant, key in keys.items()}


def with_progress(verb, items, total):
    for done, item in enumerate(items, 1):
        if done % 100 == 0:
            print(f"{verb} {done} of {total}", file=sys.stderr)
        yield item


if __name__ == "__main__":
    main()
