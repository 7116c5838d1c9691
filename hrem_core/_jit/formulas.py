"""Lets compiled code write `b[:] = 0.4 * xi + 0.2 * b`, as the interpreter and the paper do.

Numba would allocate an array for each term. Before compiling, such a statement is rewritten as one
loop over the entries. That is right only if entry j of the result needs no other entry than j, so
only arithmetic on names and numbers is accepted, and any other write to a slice is refused.

The caller must see to it that the vectors have one length, and are the same or do not overlap.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable
from functools import cache
from typing import Any

from numba.core import errors, types
from numba.extending import intrinsic, overload

_ENTRYWISE = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.UAdd, ast.USub)


class FormulaError(Exception):
    """A statement writes to a slice in a way that cannot be compiled as one loop."""


def _entry(value: Any, j: int) -> Any:
    """Entry j of a vector; a number stands for all its entries."""


@overload(_entry, jit_options={"_nrt": False, "forceinline": True})
def _compile_entry(value, j):  # type: ignore[no-untyped-def]
    return (lambda value, j: value[j]) if isinstance(value, types.Array) else lambda value, j: value


@intrinsic(prefer_literal=True)
def _require_vectors(context, refusal, target, operands):  # type: ignore[no-untyped-def]
    """Refuses, once the types are known, what a loop over one axis gets wrong. It emits no code."""
    if not isinstance(refusal, types.StringLiteral):
        return None
    for kind in (target, *(k for k in operands if not isinstance(k, types.Number | types.Boolean))):
        if not (isinstance(kind, types.Array) and kind.ndim == 1):
            raise errors.TypingError(f"{refusal.literal_value}: {kind} is not a vector")
    return types.none(refusal, target, operands), lambda context, *_: context.get_dummy_value()


class _Loops(ast.NodeTransformer):
    def __init__(self, function_name: str) -> None:
        self.function_name = function_name
        self.has_rewritten = False

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.stmt) or not _writes_slice(node):
            return self.generic_visit(node)
        refusal = f"{self.function_name} cannot compile `{ast.unparse(node).splitlines()[0]}`"
        match node:
            case ast.Assign([ast.Subscript(target, ast.Slice(None, None, None))], value) if (
                _is_name(target)
            ):
                vector = ast.unparse(target)
                operands = [vector]
                formula = _by_entry(value, operands, refusal)
                self.has_rewritten = True
                return ast.parse(
                    f"_require_vectors({refusal!r}, {vector}, ({', '.join(operands)},))\n"
                    f"for _j in range({vector}.size): {vector}[_j] = {formula}"
                ).body
        raise FormulaError(f"{refusal}: a slice can be written only as `name[:] = formula`")


def _writes_slice(node: ast.AST) -> bool:
    """Whether a statement itself does, leaving aside the statements in its body."""
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return any(isinstance(i, ast.Slice) or ast.unparse(i) == "..." for i in indices)
    children = ast.iter_child_nodes(node)
    return any(_writes_slice(child) for child in children if not isinstance(child, ast.stmt))


def _is_name(node: ast.expr) -> bool:
    """Whether it is `x` or `a.b.x`. Of a vector's own attributes, none reorders its entries."""
    return _is_name(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)


def _by_entry(node: ast.expr, operands: list[str], refusal: str) -> str:
    """The formula for entry `_j`. The names that it reads are added to `operands`."""
    if _is_name(node):
        operands.append(ast.unparse(node))
        return f"_entry({operands[-1]}, _j)"
    match node:
        case ast.Constant(int() | float()):
            return ast.unparse(node)
        case ast.UnaryOp(sign, operand) if isinstance(sign, _ENTRYWISE):
            operand = ast.Name(_by_entry(operand, operands, refusal))
            return f"({ast.unparse(ast.UnaryOp(sign, operand))})"
        case ast.BinOp(left, operator, right) if isinstance(operator, _ENTRYWISE):
            left, right = (ast.Name(_by_entry(side, operands, refusal)) for side in (left, right))
            return f"({ast.unparse(ast.BinOp(left, operator, right))})"
    raise FormulaError(
        f"{refusal}: a formula has only names, numbers and + - * /. "
        f"Compute `{ast.unparse(node)}` before it, or write the loop"
    )


@cache
def with_loops(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of the function in which each assignment to a whole vector is a loop."""
    loops = _Loops(function.__qualname__)
    definition = loops.visit(ast.parse(textwrap.dedent(inspect.getsource(function))).body[0])
    if not loops.has_rewritten:
        return function
    if function.__closure__ or "_j" in function.__code__.co_varnames:
        raise FormulaError(
            f"{function.__qualname__} has a formula, so it cannot be a closure or use the name `_j`"
        )
    definition.decorator_list = []
    names = function.__globals__ | {"_entry": _entry, "_require_vectors": _require_vectors}
    exec(ast.unparse(definition), names)
    return names[function.__name__]
