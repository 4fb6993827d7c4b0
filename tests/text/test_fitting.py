"""Our model's fits reach what their equations ask for, however they get there."""

import numpy as np
import pytest

pytest.importorskip("scipy")

from scipy import sparse

from carmen2.text.ours.sources import _ridge
from carmen2.text.ours.weighing import fit_weights, probabilities
from carmen2.text.vocabulary import Vocabulary, stacked


def made_up(users):
    """Return the scores of two like sources, their twin, a rare one and a silent one."""
    chance = np.random.default_rng(0)
    common = chance.normal(size=(users, 12))
    alike = common + chance.normal(size=(2, users, 12)) / 5
    rare = 8 * (chance.random((users, 12)) < 0.002)
    scores = np.array([*alike, alike[0], rare, 0 * rare], np.float32)
    prior = chance.dirichlet(np.full(12, 3))
    logits = 2 * common + rare + np.log(prior)
    return scores, (logits + chance.gumbel(size=logits.shape)).argmax(axis=1), prior


@pytest.mark.parametrize("users", [1, 30, 2500])
def test_no_weights_nearby_are_likelier(users):
    scores, labels, prior = made_up(users)

    def loss(weights):
        chances = probabilities(scores, weights, prior)[np.arange(users), labels]
        return (weights @ weights / 2 - np.log(chances).sum(dtype=float)) / users

    weights = fit_weights(scores, labels, prior)
    steps = np.vstack([np.eye(5), -np.eye(5)]) / 20
    assert min(loss(weights + step) for step in steps) > loss(weights) - 1e-6
    assert weights[0] == pytest.approx(weights[2], abs=0.05)
    assert weights[4] == 0


@pytest.mark.parametrize("dimensions", [1, 16, 37])
def test_the_regression_solves_its_equations_in_any_number_of_dimensions(dimensions):
    chance = np.random.default_rng(0)
    inputs = (chance.random((40, 25)) < 0.2).astype(np.float32)
    targets = chance.normal(size=(40, dimensions)).astype(np.float32)
    exact = np.linalg.solve(inputs.T @ inputs + 20 * np.eye(25), inputs.T @ targets)
    found = _ridge(sparse.csr_matrix(inputs), targets, np.float32(20), cores=2)
    assert found == pytest.approx(exact, abs=1e-4)


def test_stacked_parts_keep_their_rows_under_the_commonest_words_first():
    parts = [
        (["unused", "z", "b"], [{"z": 1, "b": 1}, {"z": 1}]),
        ([], [{}]),
        (["b", "a", "z"], [{"a": 1, "z": 1}]),
    ]
    words, matrix = stacked([(own, Vocabulary(own).matrix(bags)) for own, bags in parts])
    assert words.words == ["z", "a", "b"]
    assert matrix.toarray().tolist() == [[1, 0, 1], [1, 0, 0], [0, 0, 0], [1, 1, 0]]
