"""The emissions' weighted moments and the M-step that follows from them, compiled."""

from hrem_core._jit.decorators import inlined, kernel
from hrem_core._jit.interpreter import allow_interrupt
from hrem_core._jit.lanes import total
from hrem_core._jit.vectors import normalise
from hrem_core._jit.views import lanes, numbers
from hrem_core.contract import Array
from hrem_core.models.latent.densities import add_scaled, set_apart
from hrem_core.models.latent.emissions import CATEGORICAL, DIAG, FULL
from hrem_core.models.latent.layout import TILE, Emissions


@kernel
def clear(em: Emissions) -> None:
    sums = lanes(em.sums)
    for c in range(em.k):
        for i in range(em.sums.shape[1]):
            for j in range(em.sums.shape[2]):
                sums[c, i, j] = 0.0


@kernel
def add_moments(em: Emissions, first: int, count: int, masses: Array) -> None:
    """Add these blocks, of which masses[b, c] belongs to component c.

    sums[c, 0] gets the mass and the first moments. With matrices, sums[c, i, j] gets the second
    moments for j >= i; otherwise sums[c, 1] gets the squares.
    """
    allow_interrupt()
    x, apart, sums, mass = lanes(em.x), lanes(em.apart), lanes(em.sums), lanes(masses)
    width = em.x.shape[1]
    for c in range(em.k):
        if em.is_gaussian:
            set_apart(em, c, first, count)
        for j in range(0, width, TILE):
            if em.has_matrices:
                for i in range(0, j + 1, TILE):
                    s0 = sums[c, i, j], sums[c, i, j + 1], sums[c, i, j + 2]
                    s1 = sums[c, i + 1, j], sums[c, i + 1, j + 1], sums[c, i + 1, j + 2]
                    s2 = sums[c, i + 2, j], sums[c, i + 2, j + 1], sums[c, i + 2, j + 2]
                    for b in range(count):
                        r, row = mass[b, c], (apart[b, j], apart[b, j + 1], apart[b, j + 2])
                        s0 = add_scaled(s0, row, r * apart[b, i])
                        s1 = add_scaled(s1, row, r * apart[b, i + 1])
                        s2 = add_scaled(s2, row, r * apart[b, i + 2])
                    for t in range(TILE):
                        sums[c, i, j + t], sums[c, i + 1, j + t] = s0[t], s1[t]
                        sums[c, i + 2, j + t] = s2[t]
                continue
            s0 = sums[c, 0, j], sums[c, 0, j + 1], sums[c, 0, j + 2]
            s1 = sums[c, 1, j], sums[c, 1, j + 1], sums[c, 1, j + 2]
            for b in range(count):
                if em.is_gaussian:
                    row = apart[b, j], apart[b, j + 1], apart[b, j + 2]
                    squares = row[0] * row[0], row[1] * row[1], row[2] * row[2]
                    s1 = add_scaled(s1, squares, mass[b, c])
                else:
                    row = x[first + b, j], x[first + b, j + 1], x[first + b, j + 2]
                s0 = add_scaled(s0, row, mass[b, c])
            for t in range(TILE):
                sums[c, 0, j + t], sums[c, 1, j + t] = s0[t], s1[t]


@inlined
def mass_of(em: Emissions, c: int) -> float:
    return total(lanes(em.sums)[c, 0, 0])


@kernel
def maximise(em: Emissions, w: Array) -> None:
    """Write the components' parameters that fit the moments best."""
    k, d, sums, out = em.k, em.d, lanes(em.sums), numbers(w)
    for j in range(w.size):
        out[j] = 0.0
    everything = 0.0
    for c in range(k):
        everything += mass_of(em, c)
    for c in range(k):
        mass = mass_of(em, c)
        if em.kind == CATEGORICAL:
            row = w[c * d * em.levels : (c + 1) * d * em.levels]
            for j in range(em.places.size):
                row[em.places[j]] = total(sums[c, 0, j + 1])
            normalise(row, em.levels)
            continue
        for j in range(d):
            out[c * d + j] = total(sums[c, 0, j + 1]) / mass  # for now, how far the mean moves
        for i in range(d if em.is_gaussian else 0):
            if not em.has_matrices:
                variance = total(sums[c, 1, i + 1]) / mass - out[c * d + i] ** 2
                out[k * d + (c * d + i if em.kind == DIAG else c)] += variance / (
                    1 if em.kind == DIAG else d
                )
                continue
            matrix, share = (c, 1.0) if em.kind == FULL else (0, mass / everything)
            at = k * d + matrix * d * d
            for j in range(i, d):
                entry = total(sums[c, i + 1, j + 1]) / mass - out[c * d + i] * out[c * d + j]
                out[at + j * d + i] = out[at + i * d + j] = out[at + i * d + j] + share * entry
        for j in range(d):
            out[c * d + j] += em.centre[c, j + 1]


@inlined
def is_swept(em: Emissions, w: Array) -> bool:
    """Whether the moments are those of w, as they are just after its objective was computed."""
    same = True
    for j in range(w.size):
        same &= em.swept[j] == w[j]
    return same
