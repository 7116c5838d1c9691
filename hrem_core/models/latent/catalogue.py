"""The mixtures and chains that a study can name. `--help` reads this, so it imports no library."""

from typing import NamedTuple


class BuiltIn(NamedTuple):
    emission: str  # a key of `emissions.EMISSIONS`
    is_chain: bool = False
    options: tuple[str, ...] = ()  # the keys of a study's problem that not every model takes


BUILT_IN_MODELS = {
    "gaussian-mixture": BuiltIn("gaussian", options=("covariance",)),
    "poisson-mixture": BuiltIn("poisson"),
    "latent-classes": BuiltIn("categorical"),
    "gaussian-hmm": BuiltIn("gaussian", is_chain=True, options=("covariance", "sequence")),
    "poisson-hmm": BuiltIn("poisson", is_chain=True, options=("sequence",)),
    "categorical-hmm": BuiltIn("categorical", is_chain=True, options=("sequence",)),
}
