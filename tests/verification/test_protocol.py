"""Candidates in other languages."""

import io
import json
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrem_core.errors import InputError
from verification import replay, verify
from verification.isolation.remote import MAX_LINE, ProgramError, read_message
from verification.isolation.source import Source
from verification.registry import CANDIDATE_CHECKS

SCRIPT = Path(__file__).parents[2] / "examples" / "candidate.js"
QUICK = settings(max_examples=100, deadline=None, derandomize=True, database=None)
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")


def program(body):
    """One that offers kl, and then does this."""
    start = """import os, sys; input(); print('{"return": ["kl"]}', flush=True); input()\n"""
    return shlex.join([sys.executable, "-c", start + body])


@QUICK
@given(st.lists(st.floats()))
def test_a_point_is_read_exactly(point):
    line = json.dumps({"yield": [x if np.isfinite(x) else str(x) for x in point]}) + "\r\n"
    assert repr(read_message(io.BytesIO(line.encode()))) == repr(("yield", point))


@QUICK
@given(
    st.lists(st.sampled_from([b'{"return":', b"[", b"]", b"}", b"null", b"1e999", b",", b"\xff"]))
)
def test_any_line_is_a_message_or_a_violation(parts):
    with suppress(ProgramError):
        assert read_message(io.BytesIO(b"".join(parts) + b"\n"))[0] == "return"


def test_a_line_past_the_limit_is_not_read_to_its_end():
    stream = io.BytesIO(b" " * (5 * MAX_LINE))
    with pytest.raises(ProgramError, match="over the limit"):
        read_message(stream)
    assert stream.tell() == MAX_LINE + 1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("print('step 1', flush=True)", "logs belong on standard error"),
        ("""print('{"error": "no luck"}', flush=True)""", "kl raised an error: no luck"),
        ("""print('{"objective": [1]}', flush=True)""", "sent 'objective' during kl"),
        ("sys.exit('out of cheese')", "exit status 1; its last output: out of cheese"),
    ],
)
def test_a_program_that_breaks_the_protocol_fails_with_the_cause(body, cause):
    [result] = verify(command=program(body), only="kl.oracle", profile="quick", out=None)
    assert result.status == "failed"
    assert cause in result.message


@pytest.mark.parametrize("command", ["", "no-such-program", "echo hello", "'unclosed"])
def test_a_program_that_does_not_start_is_bad_input(command):
    with pytest.raises(InputError, match="cannot start"):
        verify(command=command, out=None)


@needs_node
@pytest.mark.slow
def test_the_javascript_example_passes_every_check():
    results = verify(command=shlex.join(["node", str(SCRIPT)]), profile="quick", out=None, jobs=1)
    assert [(r.id, r.status) for r in results] == [(i.id, "passed") for i in CANDIDATE_CHECKS]


@needs_node
def test_a_fault_in_javascript_is_caught_and_replays(tmp_path):
    (tmp_path / "c.js").write_text(SCRIPT.read_text().replace("0.2 * b", "0.25 * b"))
    command = shlex.join(["node", str(tmp_path / "c.js")])
    [result] = verify(command=command, only="hrem.bias", out=tmp_path)
    assert "0.4 xi + 0.2 b" in result.message
    assert replay(result.counterexample, command=command).status == "failed"


MODEL = """
import json, sys
answers = {
    "functions": ["start", "step", "penalty", "fixed", "stochastic"],
    "fixed": {"a": True, "mu": [{"dim": [2], "values": [True, False]}] * 2},
    "stochastic": True,
    "start": {"a": [1.0, 2.0], "mu": [{"dim": [2], "values": [1, 2], "type": "integer"}] * 2},
}
for line in sys.stdin:
    print(json.dumps({"return": answers.get(json.loads(line)["call"], line)}), flush=True)
"""


def test_a_model_in_another_language_gets_the_documented_requests():
    model = Source(shlex.join([sys.executable, "-c", MODEL]), is_command=True).load()
    assert model.stochastic is True and model.fixed["a"] is True and model.files == []
    assert model.fixed["mu"][1].tolist() == [True, False]
    rng = np.random.default_rng(0)
    params = {name: np.array(value) for name, value in model.start(rng, {"n": 1}).items()}
    assert params["mu"].dtype.kind == "i"
    request, pair = json.loads(model.step(params, {"n": 1}, rng)), {"dim": [2], "values": [1, 2]}
    assert isinstance(request.pop("seed"), int)
    assert request == {"call": "step", "params": {"a": pair, "mu": [pair, pair]}}
    assert json.loads(model.penalty(params, {"n": 2}))["data"] == {"n": {"dim": [], "values": [2]}}
