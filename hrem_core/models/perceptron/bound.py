"""The perceptron, ready for the algorithms."""

from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from hrem_core._jit.lanes import WIDTH, lane_array
from hrem_core._jit.links import Link
from hrem_core.contract import Array, PerceptronData
from hrem_core.model.constraints import Constraint
from hrem_core.model.packed import BOX_STARTS, PackedModel
from hrem_core.model.space import Space
from hrem_core.models.perceptron import fisher, projections, slopes
from hrem_core.models.perceptron.data import second_moments
from hrem_core.models.perceptron.gram import CHUNK
from hrem_core.models.perceptron.network import Network
from hrem_core.models.perceptron.starts import Geometry
from hrem_core.running.kernels import kernels_of


class BoundPerceptron(PackedModel):
    nonnegative = True
    starts = BOX_STARTS

    def __init__(self, data: PerceptronData, network: Network) -> None:
        self.perceptron_data, self.network = data, network
        box = Constraint("in the box", low=network.lower, high=network.upper)
        self.space = Space({"w": network.lower}, {"w": box})
        self.kernels = kernels_of(Link(projections.run_job, network), self.space)
        self.data = {}
        self.functions = {"gradient": lambda params, _: self._gradient(params["w"])}

    @cached_property
    def geometry(self) -> Geometry:
        """In its metric, all states of the hidden units count alike."""
        data = self.perceptron_data
        bits = np.r_[1.0, np.full(data.hidden, 0.5)]
        output = np.outer(bits, bits) + np.diag(bits * (1 - bits))
        metric = block_diag(*[second_moments(data)] * data.hidden, output)
        return Geometry(data.hidden, data.x.shape[1] + 1, data.bound, metric)

    @cached_property
    def curvature(self) -> tuple[Geometry, Link, Array]:
        """What Fisher scoring needs: the geometry, the function that scores, and its matrix."""
        d, blocks = self.space.size, min(CHUNK, len(self.network.x))
        tails, square = (
            lane_array(self.network.hidden, blocks),
            np.empty((self.geometry.columns,) * 2),
        )
        work = fisher.Fisher(self.network, np.empty((d, d)), lane_array(blocks, d), tails, square)
        return self.geometry, Link(fisher.score, work).ready(), work.matrix

    def linearise(self, w: Array) -> tuple[Array, Array]:
        """As `Perceptron.linearise`."""
        rows, blocks = len(self.perceptron_data.y), len(self.network.x)
        probability, jacobian = np.empty((2, blocks, WIDTH)), np.empty((blocks, w.size, WIDTH))
        slopes.linearise(self.network, w, probability, jacobian)
        by_input = jacobian.transpose(0, 2, 1).reshape(-1, w.size)
        return probability.reshape(2, -1)[:, :rows], by_input[:rows]

    def _gradient(self, w: Array) -> Array:
        self.kernels.link.call(projections.GRADIENT, w, out := np.empty_like(w))
        return out
