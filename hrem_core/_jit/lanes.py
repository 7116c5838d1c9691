"""Eight numbers that are worked on at once, one for each of eight inputs.

Interpreted, a `Lanes` value is a NumPy array of length 8. Compiled, it is an LLVM vector, which
becomes one to four SIMD registers. Both have + - * / and the few functions below, and mix with
plain floats. Left to find the vectors itself, the compiler finds none in problems of a few rows.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from hrem_core.contract import Array

WIDTH = 8
# Adding this rounds to a whole number k, and leaves the bits of 2**k's exponent at the low end.
ROUNDER = 1.5 * 2.0**52 + 1023
Lanes: TypeAlias = Any


def lane_array(*shape: int) -> Array:
    """Zeros of shape (*shape, WIDTH), each row of lanes on a cache line of its own."""
    size = math.prod(shape) * WIDTH
    memory = np.zeros(size + WIDTH)
    skip = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[skip : skip + size].reshape(*shape, WIDTH)


def total(a: Lanes) -> float:
    """The sum over the lanes."""
    return float(np.sum(a))


def if_positive(a: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """Choose lane by lane."""
    return np.where(a > 0, then, otherwise)


def larger(a: Lanes, b: Lanes) -> Lanes:
    """The maximum, lane by lane."""
    return np.maximum(a, b)


def exponent(a: Lanes) -> Lanes:
    """floor(log2(a)), for positive normal numbers."""
    return np.frexp(a)[1] - 1.0


def power_of_two(rounded: Lanes) -> Lanes:
    """2**k from k + ROUNDER, for whole numbers k from -1022 to 1023."""
    return np.exp2(rounded - ROUNDER)


class _LanesType(types.Type):  # type: ignore[misc]
    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if other == types.float64 else None

    def unify(self, _: Any, other: Any) -> Any:
        return self if other == types.float64 else None


LANES = _LanesType("Lanes")
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)
_FUSE = ("contract",)  # a * b + c may round once
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@lower_cast(types.float64, _LanesType)
def _broadcast(_: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _define(function: Any, emit: Callable[..., Any], arity: int = 1, result: Any = LANES) -> None:
    """Compile `function`, where an argument is `Lanes`, to what `emit` builds."""

    def typed(*kinds: Any) -> Any:
        return result(*[LANES] * arity) if LANES in kinds else None

    typers = [lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c)]
    type_callable(function)(lambda _: typers[arity - 1])
    lower_builtin(function, *[_LanesType] * arity)(
        lambda _, build, __, values: emit(build, *values)
    )


def _emit_total(build: Any, a: Any) -> Any:
    for distance in (4, 2, 1):
        partners = _INDICES([lane ^ distance for lane in range(WIDTH)])
        a = build.fadd(a, build.shuffle_vector(a, a, partners))
    return build.extract_element(a, ir.IntType(32)(0))


def _emit_if_positive(build: Any, a: Any, then: Any, otherwise: Any) -> Any:
    return build.select(build.fcmp_ordered(">", a, _FLOATS(None)), then, otherwise)


def _emit_abs(build: Any, a: Any) -> Any:
    return build.bitcast(build.and_(build.bitcast(a, _BITS), _BITS(2**63 - 1)), _FLOATS)


# The low bits of 2**52 + k hold the whole number k, which spares a conversion that AVX2 lacks.
def _emit_exponent(build: Any, a: Any) -> Any:
    biased = build.lshr(build.bitcast(a, _BITS), _BITS(52))
    shifted = build.or_(biased, build.bitcast(_FLOATS(2.0**52), _BITS))
    return build.fsub(build.bitcast(shifted, _FLOATS), _FLOATS(2.0**52 + 1023))


def _emit_power_of_two(build: Any, rounded: Any) -> Any:
    return build.bitcast(build.shl(build.bitcast(rounded, _BITS), _BITS(52)), _FLOATS)


_define(operator.add, lambda build, a, b: build.fadd(a, b, flags=_FUSE), arity=2)
_define(operator.iadd, lambda build, a, b: build.fadd(a, b, flags=_FUSE), arity=2)
_define(operator.sub, lambda build, a, b: build.fsub(a, b, flags=_FUSE), arity=2)
_define(operator.mul, lambda build, a, b: build.fmul(a, b, flags=_FUSE), arity=2)
_define(operator.truediv, lambda build, a, b: build.fdiv(a, b), arity=2)
_define(operator.neg, lambda build, a: build.fneg(a))
_define(abs, _emit_abs)
_define(total, _emit_total, result=types.float64)
_define(if_positive, _emit_if_positive, arity=3)
_define(larger, lambda build, a, b: build.select(build.fcmp_ordered(">", a, b), a, b), arity=2)
_define(exponent, _emit_exponent)
_define(power_of_two, _emit_power_of_two)
