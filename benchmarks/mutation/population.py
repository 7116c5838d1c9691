"""All the mutants of a model's step, and a sample of those of several models."""

import ast
from dataclasses import dataclass
from hashlib import sha256
from types import ModuleType

from benchmarks.mutation.edits import replacements, role_of, stale_values
from hrem_core.model.door import FUNCTIONS

STEPS = {"step", "posterior", "m_step"}
KEPT = FUNCTIONS.keys() - STEPS - {"fit"}  # `fit` calls the mutated step


@dataclass(frozen=True)
class Mutant:
    model: str
    kind: str
    diff: str
    sound: str  # the source of the model
    steps: str  # that of its steps and their helpers, with one change

    def load(self):
        """The model with mutated steps. Nothing else in it sees the mutated helpers."""
        sound, module = vars(module_of(self.sound)), module_of(self.sound)
        private = dict(sound)
        exec(self.steps, private)
        vars(module).update({name: sound[name] for name in KEPT & sound.keys()})
        vars(module).update({name: private[name] for name in STEPS & private.keys()})
        return module


def module_of(source):
    module = ModuleType("model")
    exec(source, vars(module))
    return module


def mutants_of(model, source, parameters):
    """Every mutant of a model, given its name, its source and the names of its parameters."""
    functions = _step_functions(ast.parse(source))
    texts = {function: ast.unparse(function) for function in functions}
    for function in functions:
        for kind in _mutate_in_turn(function, parameters):
            if (text := ast.unparse(function)) != texts[function]:
                steps = "\n\n".join((texts | {function: text}).values())
                diff = f"{function.name}: {_changed_line(texts[function], text)}"
                yield Mutant(model, kind, diff, source, steps)


def shuffled(mutants, seed):
    """In a random order that new models do not upset. A change that models share comes once."""
    distinct = {}
    for mutant in sorted(mutants, key=lambda mutant: digest(seed, mutant.model, mutant.diff)):
        distinct.setdefault(mutant.diff, mutant)
    return sorted(distinct.values(), key=lambda mutant: digest(seed, mutant.diff))


def digest(*parts):
    return sha256(repr(parts).encode()).hexdigest()


def _step_functions(tree):
    defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    reached = sorted(STEPS & defined.keys())
    for name in reached:
        used = {node.id for node in ast.walk(defined[name]) if isinstance(node, ast.Name)}
        reached += sorted((used & defined.keys()) - KEPT - set(reached))
    return [defined[name] for name in reached]


def _mutate_in_turn(function, parameters):
    """Make each change in place, yield its kind, and undo it."""
    for node, role, put in list(_places(function, "constant")):
        changes = list(replacements(node, role))
        if function.name == "step":
            changes += stale_values(node, function.args.args[0].arg, parameters)
        for kind, new in changes:
            put(new)
            yield kind
        put(node)


def _places(parent, role):
    """Each node below `parent`, with its role and a function that puts another in its place."""
    for field, value in ast.iter_fields(parent):
        inner = role_of(parent, field, role)
        slots = enumerate(value) if isinstance(value, list) else [(field, value)]
        holder = value if isinstance(value, list) else vars(parent)
        for key, node in slots:
            if isinstance(node, ast.AST) and field not in ("annotation", "returns"):
                yield node, inner, lambda new, at=(holder, key): at[0].__setitem__(at[1], new)
                yield from _places(node, inner)


def _changed_line(before, after):
    lines = zip(before.splitlines(), after.splitlines(), strict=False)
    return next(f"`{old.strip()}` -> `{new.strip()}`" for old, new in lines if old != new)
