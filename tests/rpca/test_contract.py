"""What every solver promises, and the examples in the docs."""

import doctest
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import rpca_core
from rpca_core import planted

MATRIX = planted.robust_pca((40, 30), 2)[0]
ENTRIES = planted.completion((40, 30), 2, 700)[0]
SOLVERS = [
    partial(rpca_core.altproj, MATRIX),
    partial(rpca_core.altproj, MATRIX, method="textbook"),
    partial(rpca_core.altproj, MATRIX, method="convex"),
    partial(rpca_core.complete, ENTRIES, 2),
    partial(rpca_core.complete, ENTRIES, 2, method="stagewise-svp"),
    partial(rpca_core.complete, ENTRIES, method="trace-norm"),
    partial(rpca_core.sense, *planted.sensing((8, 9), 1, 60)[:2], 1),
    partial(rpca_core.minimize_low_rank, lambda X: X - MATRIX, MATRIX.shape, 2),
    partial(rpca_core.retrieve_phase, *planted.phase_retrieval(8, 64)[:2]),
    partial(rpca_core.learn_dictionary, planted.sparse_coding(20, 20, 400, 2)[0], 20, 2),
]


@pytest.mark.parametrize("solve", SOLVERS)
def test_reports_each_round_and_repeats_itself(solve):
    rounds, state = [], np.random.get_state()
    result = solve(on_round=rounds.append)
    assert result.converged
    assert tuple(rounds) == result.history == solve().history
    np.testing.assert_equal(np.random.get_state(), state)


@pytest.mark.parametrize("solve", SOLVERS)
def test_says_when_it_ran_out_of_rounds(solve):
    assert solve(max_rounds=2).converged is False


@pytest.mark.parametrize("solve", SOLVERS)
def test_the_callback_cancels(solve):
    def cancel(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        solve(on_round=cancel)


def test_importing_loads_only_what_is_used():
    script = """
import sys, rpca_core
assert "numba" not in sys.modules
from rpca_core import *
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])


@pytest.mark.parametrize("name", [n for n in rpca_core.__all__ if n.islower()] + ["RobustPCA"])
def test_the_example_in_the_docstring(name):
    module = sys.modules[getattr(rpca_core, name).__module__]
    outcome = doctest.testmod(module, extraglobs={"np": np})
    assert outcome.attempted
    assert not outcome.failed


def test_the_examples_in_the_docs():
    page = Path(__file__).parents[2] / "docs" / "rpca.md"
    text = page.read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    assert not doctest.DocTestRunner().run(examples).failed
    assert all(f"{name}(" in text for name in rpca_core.__all__ if name.islower())
