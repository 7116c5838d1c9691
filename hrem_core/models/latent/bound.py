"""A mixture or a hidden Markov model on one data set, ready for the algorithms."""

import math
from functools import cached_property, partial
from typing import Any

import numpy as np

from hrem_core._jit.links import Link
from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model.constraints import NAMED
from hrem_core.model.data import Data
from hrem_core.model.packed import PackedModel
from hrem_core.model.space import Params, Space
from hrem_core.models.latent import markov_kernel, mixture_kernel
from hrem_core.models.latent.emissions import TIED, Emission, Gaussian, draw_categories
from hrem_core.models.latent.layout import lay_out
from hrem_core.models.latent.needles import exceeds, find_needle
from hrem_core.models.latent.starts import STARTS, starting_posterior
from hrem_core.running.kernels import kernels_of

FLOOR = 1e-8  # of the data's variance


class BoundMixture(PackedModel):
    """`data` has `x`, and may have `sample_weight`."""

    starts = STARTS
    _other: "BoundMixture | None" = None  # the last that had another number of components

    def __init__(self, emission: Emission, k: int, data: Data) -> None:
        self.emission, self.k, self.data, self.x = emission, k, data, np.asarray(data["x"])
        parameters = self.parameters(emission, k)
        self.space = Space(
            {name: np.empty(shape) for name, (_, shape) in parameters.items()},
            {name: NAMED[word] for name, (word, _) in parameters.items()},
        )
        self.is_gap = np.asarray(data.get("gaps", np.zeros(len(self.x))), bool)
        self.weight = self._row_weights() * ~self.is_gap
        self.likelihood = not (self.weight % 1).any()  # other weights are no counts of rows
        self._em = lay_out(emission, self.x, self.weight, k, self.space.size)
        self._mixture = mixture_kernel.link(self._em)
        self.kernels = kernels_of(self._link(), self.space)
        self.collapse_rule = emission.collapse_rule

    @staticmethod
    def parameters(emission: Emission, k: int) -> dict[str, tuple[str, tuple[int, ...]]]:
        return {"weights": ("simplex", (k,)), **emission.parameters(k)}

    @property
    def functions(self) -> dict[str, Any]:  # type: ignore[override]
        """They take any number of components, as hrem-plus needs."""

        def posterior(params: Params, _: Data) -> Array:
            model = self._sized(len(params[self.space.keys[0]]))
            return model.posterior(model.space.pack(params))

        def m_step(shares: Array, _: Data) -> Params:
            model = self._sized(np.shape(shares)[-1])
            return model.named(model.m_step(shares))

        return {"posterior": posterior, "m_step": m_step}

    def _sized(self, k: int) -> "BoundMixture":
        if k != self.k and (self._other is None or self._other.k != k):
            self._other = type(self)(self.emission, k, self.data)
        return self if k == self.k or self._other is None else self._other

    def posterior(self, w: Array) -> Array:
        out = np.full((len(self.x), self.k), math.nan)
        self._mixture.call(mixture_kernel.POSTERIOR, w, out.reshape(-1))
        return out

    def m_step(self, posterior: Array) -> Array:
        if np.shape(posterior) != (shape := (len(self.x), self.k)):
            raise InputError(f"the posterior must have shape {shape}, not {np.shape(posterior)}")
        out = np.empty(self.k + self.space.size - self._components_at)
        self._mixture.call(
            mixture_kernel.M_STEP, np.require(posterior, float, ["C", "W", "E"]).ravel(), out
        )
        return out

    def labels(self, params: Params, rng: np.random.Generator) -> np.ndarray:
        """A component for each row, as the model draws them."""
        return draw_categories(np.broadcast_to(params["weights"], (len(self.x), self.k)), rng)

    def has_collapsed(self, before: Array, after: Array) -> bool:
        if not isinstance(self.emission, Gaussian):
            return False
        if not self.is_bounded_at(after):
            return True
        params = self.named(after)
        spreads, rows = params[self.emission.spread_name], self._rows_held(params, after)
        loss = partial(self._loss_without, after, int(rows.argmax()))
        return (
            self.emission.kind != TIED
            and find_needle(rows, spreads, self.emission.d, loss) is not None
        )

    def is_bounded_at(self, w: Array) -> bool:
        assert isinstance(self.emission, Gaussian)
        spreads = self.named(w)[self.emission.spread_name]
        is_finite = bool(np.isfinite(spreads).all())
        return is_finite and exceeds(spreads, FLOOR * self._spread, self.emission.has_matrices)

    def _loss_without(self, w: Array, largest: int, component: int) -> float:
        """After one em step. The component becomes an all but weightless copy of the largest."""
        params, own = self.named(w), self.emission.parameters(self.k)
        for name, value in params.items():
            if name in own:
                value[component] = value[largest]
            else:
                value[..., component] = 1e-12
                value /= value.sum(axis=-1, keepdims=True)
        self.kernels.step_into(without := self.space.pack(params), after := np.empty_like(w))
        rest = np.fmin(self.kernels.objective(without), self.kernels.objective(after))
        return float(rest - self.kernels.objective(w))

    def units(self, w: Array) -> Array:
        return self._units

    @cached_property
    def _units(self) -> Array:
        units = self.named(np.ones(self.space.size))
        for name, unit in self.emission.units(self.x.std(axis=0) + 1e-300).items():
            units[name] *= unit
        return self.space.pack(units)

    def _draw(self, rng: np.random.Generator, kind: str | None) -> Array:
        blur = max(1 / len(self.x), self.emission.blur)
        return self.m_step(
            starting_posterior(self._points, self.weight, self.k, kind or "mix", blur, rng)
        )

    @cached_property
    def _points(self) -> Array:
        """The rows as k-means sees them: categories are columns of zeros and ones."""
        columns = self._em.x[:, 1:].transpose(0, 2, 1).reshape(-1, self._em.x.shape[1] - 1)
        return np.ascontiguousarray(columns[: len(self.x)] - columns[0])

    @cached_property
    def _spread(self) -> Array:
        assert isinstance(self.emission, Gaussian)
        return self.emission.spread_of(self.x, self.weight)

    @property
    def _components_at(self) -> int:
        return self.k

    def _row_weights(self) -> Array:
        return np.asarray(self.data.get("sample_weight", np.ones(len(self.x))), float)

    def _link(self) -> Link:
        return self._mixture

    def _rows_held(self, params: Params, w: Array) -> Array:
        return params["weights"] * self.weight.sum()


class ChainPosterior(np.ndarray):
    """Each row's state probabilities, with the expected transitions attached as `pairs`."""

    pairs: Array | None = None


class BoundChain(BoundMixture):
    """`data` has `lengths` too, and its `sample_weight` has one weight for each sequence."""

    @staticmethod
    def parameters(emission: Emission, k: int) -> dict[str, tuple[str, tuple[int, ...]]]:
        chain = {"start": ("simplex", (k,)), "transitions": ("simplex", (k, k))}
        return {**chain, **emission.parameters(k)}

    def posterior(self, w: Array) -> Array:
        is_finite = math.isfinite(self.kernels.objective(w))
        states, counts = (
            a.reshape(len(a), -1)[:, : self.k] for a in (self._chain.states, self._chain.counts)
        )
        result = (states * (1.0 if is_finite else math.nan)).view(ChainPosterior)
        result.pairs = self.named(w)["transitions"] * counts[: self.k]
        return result

    def m_step(self, posterior: Array) -> Array:
        """From a posterior that was edited, neighbouring rows count as independent."""
        components, pairs = super().m_step(posterior)[self.k :], getattr(posterior, "pairs", None)
        shares = np.asarray(posterior)
        mass, firsts = shares * self._row_weights()[:, None], self._firsts
        start = mass[firsts].sum(axis=0)
        mass[firsts] = 0.0
        if pairs is None or not np.allclose(pairs.sum(axis=0), mass.sum(axis=0), 1e-9, 1e-12):
            # A little is added everywhere, since EM can never leave a probability of 0.
            pairs = shares[:-1].T @ mass[1:] + 1e-3 * self.weight.mean()
            start = start + 0.1 * start.mean()
        counts = np.vstack([start, pairs])
        counts[counts.sum(axis=1) == 0] = 1.0
        return np.append(counts / counts.sum(axis=1, keepdims=True), components)

    def labels(self, params: Params, rng: np.random.Generator) -> np.ndarray:
        rows = np.vstack([params["transitions"], params["start"]])
        following = draw_categories(np.broadcast_to(rows, (len(self.x), *rows.shape)), rng).tolist()
        labels, firsts = [self.k], set(self._firsts.tolist())
        for t, choices in enumerate(following):
            labels.append(choices[self.k if t in firsts else labels[-1]])
        return np.array(labels[1:])

    @cached_property
    def _firsts(self) -> np.ndarray:
        return np.cumsum(self.data["lengths"]) - self.data["lengths"]

    @property
    def _components_at(self) -> int:
        return self.k + self.k**2

    def _row_weights(self) -> Array:
        lengths = self.data["lengths"]
        return np.repeat(
            np.asarray(self.data.get("sample_weight", np.ones(len(lengths))), float), lengths
        )

    def _link(self) -> Link:
        lengths = np.asarray(self.data["lengths"])
        self._chain = markov_kernel.build_chain(self._em, lengths, self.is_gap)
        return Link(markov_kernel.run_job, self._chain)

    def _rows_held(self, params: Params, w: Array) -> Array:
        if not np.array_equal(self._em.swept, w):
            self.kernels.objective(w)
        return self._em.sums[:, 0, 0].sum(axis=1)
