"""The weights of the sources are the likeliest ones, however the fit gets there."""

import numpy as np
import pytest

pytest.importorskip("scipy")

from carmen2.text.ours.weighing import fit_weights, probabilities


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
