"""What the checks say of a mutant: premises only, to the first failure, without shrinking."""

from dataclasses import replace
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from hrem_core.errors import InputError
from verification.checks import MODEL_CHECKS
from verification.checks.model.subject import Subject
from verification.engine.trial import Trial
from verification.isolation.models import read_model

PREMISES = {
    info.id: replace(resolve_name(info.home), shrinks=0)
    for info in MODEL_CHECKS
    if info.level == "premise"
}


class Outcome(NamedTuple):
    """Only the status "failed" is a catch."""

    status: str
    check: str = ""
    message: str = ""


@np.errstate(all="ignore")
def run_checks(mutant, seed, effort):
    outcome, name = Outcome("passed"), ""
    try:
        subject = Subject(read_model(mutant.load()))
        for name, check in PREMISES.items():
            verdict = Trial(check, subject, lambda **_: None).search({}, f"{seed} {name}", effort)
            if verdict["status"] in ("failed", "inconclusive"):
                outcome = Outcome(verdict["status"], name, verdict["message"])
            if outcome.status == "failed":
                break
    except Exception as error:
        return Outcome("refused" if isinstance(error, InputError) else "crashed", name, repr(error))
    return outcome
