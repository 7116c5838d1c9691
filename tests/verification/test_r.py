"""Models in plain R files."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from simulations import Study, run_study
from verification import exit_status, replay, verify
from verification.engine import exact_json
from verification.isolation.remote import ProgramCollapsed, ProgramError
from verification.isolation.source import Source

pytestmark = pytest.mark.skipif(
    not shutil.which("Rscript") and not os.environ.get("CI"), reason="R is not installed"
)

EXAMPLE = Path(__file__).parents[2] / "examples" / "my_em.R"

READY = """
cases <- list(strategy = "poisson_mixtures", components = c(1, 2), features = c(1, 2))
log_joint <- function(p, x) {
  cat("noise\\n")
  outer(seq_len(nrow(x)), seq_along(p$weights), Vectorize(function(i, k) {
    log(p$weights[k]) + sum(dpois(x[i, ], p$rates[k, ], log = TRUE))
  }))
}
log_sums <- function(m) apply(m, 1, function(r) max(r) + log(sum(exp(r - max(r)))))
objective <- function(p, data) -sum(log_sums(log_joint(p, data$x)))
step <- function(p, data) {
  joint <- log_joint(p, data$x)
  shares <- exp(joint - log_sums(joint))
  list(weights = colMeans(shares), rates = drop(crossprod(shares, data$x) / colSums(shares)))
}
"""


@pytest.fixture
def written(tmp_path):
    def write(source):
        (tmp_path / "my em.R").write_text(source, "utf-8")
        return tmp_path / "my em.R"

    return write


@pytest.mark.slow
def test_the_example_passes_and_is_studied(tmp_path):
    assert exit_status(verify(EXAMPLE, out=None, profile="quick")) == 0
    study = Study(problem=EXAMPLE, algorithm=["em", "hrem-plus"], runs=6, budget=400)
    [fit] = run_study(study, tmp_path).fits.values()
    assert fit["value"] == pytest.approx(263.9187, abs=1e-3) and len(fit["params"]["sds"]) == 3


def test_a_fault_is_caught_and_replays(written, tmp_path):
    path = written(EXAMPLE.read_text().replace("^2) / counts", "^2) / (counts + 9)"))
    [result] = verify(path, only="subject.monotone", out=tmp_path)
    assert result.status == replay(result.counterexample, path).status == "failed"
    assert replay(result.counterexample, EXAMPLE).status == "passed"


@pytest.mark.slow
def test_a_ready_strategy_with_dropped_axes_and_a_library_that_prints(written):
    results = verify(written(READY), out=None, profile="quick")
    assert exit_status(results) == 0 and results[-1].status == "passed"


def test_numbers_and_shapes_survive_the_round_trip(written):
    model = Source(
        str(written("step <- function(p, data) lapply(p, function(v) v * data$n * data$n)"))
    ).load()
    params = {
        "m": np.arange(6.0).reshape(2, 3) / 7,
        "row": np.ones((1, 2)),
        "one": np.array([np.inf]),
        "s": np.float64(0.1),
    }
    for name, value in model.step(params, {"n": 2**16}).items():
        np.testing.assert_array_equal(value, params[name] * 2**32, strict=True)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("library(notInstalled)", "notInstalled"),
        ("step <- function(", "cannot load"),
        (
            "objective <- function(p, data) 1; constraints <- list(a = 'real')",
            "lacks step and start",
        ),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(written, source, cause):
    with pytest.raises(ValueError, match=cause):
        verify(written(source), out=None)


def test_a_missing_rscript_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ValueError, match="Rscript is not on the PATH"):
        verify(EXAMPLE, out=None)


@pytest.fixture
def load(written):
    return lambda source: Source(str(written(source))).load()


def travelled(data):
    """As another process gets them, or a counterexample file."""
    text = json.dumps(exact_json.encode(pickle.loads(pickle.dumps(data))), allow_nan=False)
    return exact_json.decode(json.loads(text))


AWKWARD_DATA = r"""
values <- list(
  data.frame(t = c(0.1, NA, NaN), n = c(1L, NA, 3L), ok = c(TRUE, NA, FALSE), s = c("a", NA, "é")),
  iris, mtcars, iris[c(3, 1), ], iris[1:3, ], iris[0, ], list(inner = list(faithful, 1:2)),
  list(f = factor(c("b", "a"), ordered = TRUE), day = as.Date("2020-01-01"), z = 1i, r = raw(2)),
  list(1, a = 2, a = 3L, NULL, b = NULL), list(1:2, 3), list(), list(e = list(), n = numeric()),
  setNames(as.list(1:7), c("$x", ".r", NA, "[[1]]", "a\nb", 'é"\\', "")),
  list(dim = 2, values = c(1, 2)), list(dim = NULL, values = 1),
  list(a = list(dim = list(1), values = 2), opaque = 1),
  list(m = matrix(1:6, 2, dimnames = list(r = c("a", "b"), NULL)), one = matrix(1), v = c(a = 1)),
  list(t = table(c(1, 1, 2)), ts = Nile, a = array(0.5, c(1, 2, 1)), l = matrix(list(1, "a"), 1)),
  list(x = c(-0, Inf, -Inf, 5e-324, 1 / 3, 1e300)), list(long = numeric(1e5)),
  list(when = as.POSIXlt("2020-01-01", "UTC")), structure(list(x = 1), class = "mine", note = "a"),
  as.matrix(faithful), 1:3, NULL, methods::getClass("numeric")
)
if (requireNamespace("Matrix", quietly = TRUE)) {
  values <- c(values, list(list(s = Matrix::sparseMatrix(1:2, 2:3, x = c(1, 2)))))
}
turn <- 0
dataset <- function() values[[turn <<- turn + 1]]
penalty <- function(p, data) length(values)
feasible <- function(p, data) {
  identical(data, values[[p$i]], num.eq = FALSE) &&
    identical(.row_names_info(data), .row_names_info(values[[p$i]]))
}
"""


def test_data_reach_another_process_as_they_were_given(load):
    giver, taker = load(AWKWARD_DATA), load(AWKWARD_DATA)
    turns = range(1, int(giver.penalty({}, {})) + 1)
    assert [i for i in turns if not taker.feasible({"i": i}, travelled(giver.dataset()))] == []


def test_numbers_stay_visible_and_changes_to_them_arrive(load):
    assert list(load("dataset <- function() list(x = c(1, 2), m = diag(2))").dataset()) == [*"xm"]
    model = load("dataset <- function() cars; objective <- function(p, d) sum(d$dist) / nrow(d)")
    data = model.dataset()
    assert model.objective({}, data) == pytest.approx(data["dist"].mean())
    data["dist"][:] = 2
    assert model.objective({}, data) == 2


def test_data_from_python_are_doubles(load):
    model = load("feasible <- function(p, d) identical(d, list(x = diag(2), b = 1, n = NaN))")
    assert model.feasible({}, {"x": np.eye(2, dtype=int), "b": np.array([True]), "n": np.nan})


@pytest.mark.parametrize(
    ("given", "simulated", "merged"),
    [
        (
            "data.frame(x = 1:2, y = 3:4)",
            "list(y = c(.5, NA))",
            "data.frame(x = 1:2, y = c(.5, NA))",
        ),
        ("data.frame(x = 1:2, y = 3:4)", "data.frame(y = 5:6)", "data.frame(x = 1:2, y = 5:6)"),
        ("data.frame(x = 1:2)", "list(x = 3:4)", "data.frame(x = 3:4)"),
        ("iris", "iris[9:1, 5:1]", "iris[9:1, 5:1]"),
        ("list(x = c(a = 1L))", "list(x = 0.5)", "list(x = 0.5)"),
        ("list(x = 1, k = 2)", "list(x = 3L, z = NULL)", "list(x = 3L, k = 2, z = NULL)"),
        ("1:3", "c(0.5, 2)", "c(0.5, 2)"),
    ],
)
def test_simulated_data_merge_with_the_rest(load, given, simulated, merged):
    model = load(f"""
        dataset <- function() {given}
        simulate <- function(p, data) {simulated}
        feasible <- function(p, data) identical(data, {merged})""")
    data = model.dataset()
    assert model.feasible({}, travelled(data | model.simulate({}, data, np.random.default_rng(0))))


LISTS = """
constraints <- list(variance = "covariance")
first <- list(
  mu = list(a = c(x = 1, y = 2), b = c(x = 3, y = 4)), numbers = list(1, 2),
  ragged = list(matrix(1:2 / 2, 1, dimnames = list("r", NULL)), c(1, 2, 3)),
  k = 2:3, on = c(TRUE, FALSE), whole = 2, variance = 0.5
)
start <- function(data) first
feasible <- function(p, data) identical(p, first)
step <- function(p, data) { p$mu <- rev(p$mu); p }
m_step <- function(z, data) { first$mu$b[1] <- NA; first }
"""


def test_parameters_keep_their_lists_names_and_types(load):
    model = load(LISTS)
    params = model.start(np.random.default_rng(0), {})
    assert [part.shape for part in params["ragged"]] == [(1, 2), (3,)]
    assert [params[name].dtype.kind for name in ("k", "on", "whole")] == ["i", "b", "f"]
    stacked = params | {name: np.array(params[name]) for name in ("mu", "numbers")}
    for given in (params, stacked, dict(reversed(params.items()))):
        assert model.feasible(given, {})
        after = model.step(given, {})
        assert isinstance(after["mu"], list) and model.feasible(after, {})
    with pytest.raises(ProgramCollapsed):
        model.m_step(np.ones(1), {})


def test_a_restarted_program_gets_the_data_and_the_names_again(load):
    model = load(LISTS + "objective <- function(p, data) data$n * identical(p, first)")
    params = model.start(np.random.default_rng(0), {"n": 3})
    assert model.objective(params, {"n": 3}) == 3
    model._busy = True  # as after a call that was cut short
    assert model.objective(params, {"n": 3}) == 3


def test_a_posterior_keeps_its_names(load):
    model = load("""
        posterior <- function(p, data) cbind(a = 1:2, b = 3:4)
        m_step <- function(z, data) list(w = z[, "b"])""")
    assert model.m_step(model.posterior({}, {}) / 2, {})["w"].tolist() == [1.5, 2]


CENSORED = """
constraints <- list(rate = "positive")
dataset <- function() { set.seed(1); t <- rexp(200); data.frame(t = pmin(t, 1), cens = t > 1) }
start <- function(data) list(rate = runif(1, 0.5, 2))
objective <- function(p, data) -sum(!data$cens) * log(p$rate) + p$rate * sum(data$t)
step <- function(p, data) list(rate = nrow(data) / (sum(data$t) + sum(data$cens) / p$rate))
simulate <- function(p, data) { t <- rexp(nrow(data), p$rate); list(t = pmin(t, 1), cens = t > 1) }
"""


def test_a_model_of_a_data_frame_passes(written):
    assert exit_status(verify(written(CENSORED), out=None, profile="quick")) == 0


@pytest.mark.parametrize(
    "statement",
    [
        "sink(tempfile())",
        "sink(tempfile(), split = TRUE); print(1)",
        "while (sink.number()) sink(); cat('{\"return\": 5}\\n', strrep('x', 2e6))",
        "closeAllConnections(); log <- file(tempfile(), 'w')",
        "paste0 <- cat <- identical <- function(...) stop('mine')",
    ],
)
def test_output_and_connections_are_the_models_own(load, statement):
    model = load(f"{statement}\nobjective <- function(p, data) {{ {statement}; p$a }}")
    assert [model.objective({"a": a}, {}) for a in (1.0, 2.0)] == [1, 2]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_files_are_read_whole_in_any_locale(load, tmp_path, monkeypatch, locale, mark):
    monkeypatch.setenv("LC_ALL", locale)
    (tmp_path / "é.R").write_text("# pénalité\npenalty <- function(p, data) nchar('é')", "utf-8")
    model = load(f"{mark}# é\nsource('é.R', encoding = 'UTF-8')\nslack <- 2")
    assert (model.penalty({}, {}), model.slack) == (1, 2)


def test_a_file_that_would_be_cut_short_is_refused(load, tmp_path):
    (tmp_path / "old.R").write_text("a <- 1\n# pénalité\npenalty <- function(p, d) 1", "latin-1")
    with pytest.raises(ValueError, match="cannot be read whole"):
        Source(str(tmp_path / "old.R")).load()
    with pytest.raises(ValueError, match=r"old\.R cannot be read whole"):
        load("source('old.R', encoding = 'UTF-8')")
    assert load("source('old.R', encoding = 'latin1')").penalty({}, {}) == 1


@pytest.mark.parametrize(
    "statement",
    [
        "source('prior.R')",
        "source('prior.R', local = TRUE)",
        "base::source('prior.R', chdir = TRUE)",
        "sys.source('prior.R', environment())",
    ],
)
def test_names_from_a_file_beside_the_model_count(load, tmp_path, statement):
    (tmp_path / "prior.R").write_text("penalty <- function(p, data) weight")
    model = load(f"weight <- 1000; {statement}")
    assert model.offered == ["penalty"] and model.penalty({}, {}) == 1000
    assert model.files == [str((tmp_path / "prior.R").resolve())]


def test_the_working_folder_comes_first(load, tmp_path, monkeypatch):
    (working := tmp_path / "working").mkdir()
    monkeypatch.chdir(working)
    (working / "a.R").write_text("slack <- 1; source('b.R')")
    (tmp_path / "a.R").write_text("slack <- 2")
    (tmp_path / "b.R").write_text("")
    model = load("source('a.R')")
    assert model.slack == 1
    assert model.files == [str(path.resolve()) for path in (working / "a.R", tmp_path / "b.R")]


def test_settings_and_a_seeded_step(load):
    model = load("""
        slack <- 1e-6; likelihood <- FALSE; stochastic <- TRUE
        fixed <- list(nu = TRUE, free = FALSE, L = lower.tri(matrix(0, 2, 3)),
                      mu = list(a = c(TRUE, FALSE), b = TRUE))
        step <- function(p, data) list(a = runif(1))
        start <- function(data) list(mu = list(b = 1, a = c(1, 2)))""")
    assert (model.slack, model.likelihood, model.stochastic) == (1e-6, False, True)
    assert list(model.fixed) == ["nu", "L", "mu"]
    assert model.fixed["nu"] is True and model.fixed["mu"][1] is True
    np.testing.assert_array_equal(model.fixed["L"], np.tri(2, 3, -1, bool), strict=True)
    np.testing.assert_array_equal(model.fixed["mu"][0], np.array([True, False]), strict=True)
    a, b, c = (model.step({"a": 0.0}, {}, np.random.default_rng(seed))["a"] for seed in (1, 1, 2))
    assert a == b != c
    with pytest.raises(ValueError, match="must list the parts of 'mu' as b, a"):
        model.start(np.random.default_rng(0), {})


def test_a_helper_called_likelihood_is_no_setting(load):
    model = load("likelihood <- function(p) stop('no'); fixed <- c('a', 'b')")
    assert not hasattr(model, "likelihood") and model.fixed == ["a", "b"]


@pytest.mark.parametrize("mask", ["NA", "2", "'yes'", "NULL"])
def test_a_mask_that_is_not_logical_is_refused(load, mask):
    with pytest.raises(ValueError, match="`fixed` must give 'a'"):
        load(f"fixed <- list(a = {mask})")


def test_simulated_columns_of_another_length_are_refused(load):
    model = load("dataset <- function() cars; simulate <- function(p, data) list(dist = 1:2)")
    with pytest.raises(ProgramError, match="as many rows"):
        model.simulate({}, model.dataset(), np.random.default_rng(0))
