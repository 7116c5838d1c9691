"""The small changes that can be made to one node of a syntax tree."""

import ast
from copy import copy

OPERATORS = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.Sub],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
}
COMPARISONS = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}
FUNCTIONS = {
    "sum": ["mean", "max"],
    "mean": ["sum"],
    "prod": ["sum"],
    "max": ["min"],
    "min": ["max"],
    "maximum": ["minimum"],
    "minimum": ["maximum"],
    "argmax": ["argmin"],
    "argmin": ["argmax"],
    "var": ["std"],
    "std": ["var"],
    "log": ["log1p", "log2"],
    "exp": ["exp2"],
    "zeros": ["ones"],
    "ones": ["zeros"],
    "zeros_like": ["ones_like"],
}
REDUCTIONS = {"sum", "mean", "prod", "max", "min", "argmax", "argmin", "var", "std"}


def replacements(node, role):
    """Pairs of a kind of mutation and a new node. `role` is "axis", "index" or "constant"."""
    match node:
        case ast.BinOp(left, op, right):
            yield from _other_operators(node)
            yield from (("dropped term", side) for side in (left, right))
            if isinstance(op, ast.Sub | ast.Div | ast.MatMult):
                yield "swapped operands", ast.BinOp(right, op, left)
        case ast.AugAssign(target, _, value):
            yield from _other_operators(node)
            yield "operator", ast.copy_location(ast.Assign([target], value), node)
            yield "dropped statement", ast.Pass()
        case ast.Assign([ast.Subscript()]) | ast.Expr(ast.Call()):
            yield "dropped statement", ast.Pass()
        case ast.Compare(ops=[op]):
            yield from (("operator", _with(node, ops=[o()])) for o in COMPARISONS.get(type(op), []))
        case ast.UnaryOp(operand=operand):
            yield "operator" if role == "constant" else role, operand
        case ast.Constant(bool(value)):
            yield "constant", ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            others = [value + 1, value - 1] + [value * 1.1] * (role == "constant" and value != 0)
            yield from ((role, ast.parse(f"{other:.12g}").body[0].value) for other in others)
        case ast.Name(ctx=ast.Load()) if role == "index":
            yield from (
                ("index", ast.BinOp(node, o(), ast.Constant(1))) for o in (ast.Add, ast.Sub)
            )
        case ast.Tuple([first, second]) if role == "index":
            yield "index", _with(node, elts=[second, first])
        case ast.Slice(lower, upper) if lower or upper:
            yield "index", ast.Slice()
        case ast.Attribute(value, "T" | "mT"):
            yield "dropped transpose", value
        case ast.Call():
            yield from _other_calls(node)


def stale_values(node, params, names):
    """The old value of a parameter in place of the new. `params` is the argument that holds it."""

    def old(name):
        return ast.Subscript(ast.Name(params, ast.Load()), ast.Constant(name), ast.Load())

    match node:
        case ast.Name(name, ast.Load()) if name in names:
            yield "stale value", old(name)
        case ast.Dict(keys, values):
            for at, key in enumerate(keys):
                if isinstance(key, ast.Constant) and key.value in names:
                    stale = [*values[:at], old(key.value), *values[at + 1 :]]
                    yield "stale value", ast.Dict(keys, stale)


def role_of(parent, field, role):
    """What the numbers in a field of `parent` stand for, given the role of `parent` itself."""
    match parent, field:
        case ast.Subscript(), "slice":
            return "index"
        case ast.keyword(str(name)), _ if name.startswith("axis"):
            return "axis"
        case ast.Call(ast.Attribute(attr=name), [ast.Constant()]), "args" if name in REDUCTIONS:
            return "axis"
        case ast.Call() | ast.Subscript(), _:
            return "constant"
    return role


def _other_operators(node):
    return (("operator", _with(node, op=other())) for other in OPERATORS.get(type(node.op), []))


def _other_calls(call):
    if len(call.args) == 1 and not isinstance(call.args[0], ast.Constant | ast.Starred):
        yield "dropped call", call.args[0]
    for keyword in call.keywords:
        kind = "axis" if keyword.arg in ("axis", "keepdims") else "dropped argument"
        yield kind, _with(call, keywords=[k for k in call.keywords if k is not keyword])
    if isinstance(call.func, ast.Attribute):
        for other in FUNCTIONS.get(call.func.attr, []):
            yield "function", _with(call, func=_with(call.func, attr=other))
        if call.func.attr in ("maximum", "minimum", "clip") and call.args:
            yield "dropped call", call.args[0]


def _with(node, **fields):
    changed = copy(node)
    vars(changed).update(fields)
    return changed
