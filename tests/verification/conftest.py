from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import pytest

from verification.checks import MODEL_CHECKS
from verification.checks.model.subject import Subject
from verification.engine.trial import Trial
from verification.isolation.models import read_model
from verification.isolation.source import Source

EXAMPLE = Path(__file__).parents[2] / "examples" / "subjects" / "numpy_mixture.py"


@pytest.fixture(scope="session")
def opened(tmp_path_factory):
    """Reads a specimen of the zoo of models."""
    folder = tmp_path_factory.mktemp("zoo")
    return lambda specimen: read_model(Source(str(specimen.write(EXAMPLE, folder))).load())


@pytest.fixture(scope="session")
def judged():
    """Gives a model's verdicts by check, in this process and without shrinking: much quicker."""

    def judge(model, ids=None, effort=1.0, seed=0):
        subject, verdicts = Subject(model), {}
        for info in (info for info in MODEL_CHECKS if ids is None or info.id in ids):
            trial = Trial(replace(resolve_name(info.home), shrinks=0), subject, lambda **_: None)
            verdicts[info.id] = trial.search({}, f"{seed} {info.id}", effort)
        return verdicts

    return judge
