"""What holds for all three networks."""

import json
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from text.made_up import post, tweets

from carmen2.cli import main
from carmen2.errors import DatabaseError, InputError, OptionError
from carmen2.text.kinds import load_model, save_model, train_model
from carmen2.text.trained import write_state

torch = pytest.importorskip("torch")

from carmen2.text.papers import networks  # noqa: E402

TINY = {
    "mlp": {"hidden": (16,), "cell_size": 30, "word_dropout": 0.2, "learning_rate": 0.02},
    "hlpnn": {"dimensions": 8, "character_dimensions": 4, "learning_rate": 0.02},
    "tagspace": {"dimensions": 16, "hidden": 64, "learning_rate": 0.01, "pretrain": False},
}
ASKED = {"Boston": "wicked chowder", "Leeds": "nowt reyt ginnel", "Houston": "bayou bayou rodeo"}
USERS = [[post(text)] for text in ASKED.values()]


def trained(kind, data, **settings):
    schedule = {"epochs": 15, "patience": 15, "batch_size": 32}
    return train_model(kind, data, **schedule | TINY[kind] | settings)


@pytest.fixture(scope="module", params=TINY)
def model(request, data):
    return trained(request.param, data)


def test_it_learns_the_towns_words(model, gazetteer):
    answers = model.at_confidence(0).locate(USERS, gazetteer)
    assert [answer.city for answer in answers] == list(ASKED)
    assert all(0.4 < answer.confidence <= 1 for answer in answers)


def test_it_backs_off_where_two_towns_share_the_words(model, gazetteer):
    user = [post("rodeo the day was long"), post("yall good work music")]
    (town,) = model.at_confidence(0).locate([user], gazetteer)
    (answer,) = model.at_confidence(town.confidence + 0.002).locate([user], gazetteer)
    assert (answer.level, answer.state) == ("state", "Texas")


def test_no_evidence_gives_no_answer(model, gazetteer):
    blank = [[], [post("")], [post("zzz \ud83d qqq")], [post("RT @x: wicked chowder")]]
    assert model.at_confidence(0).locate(blank, gazetteer) == [None] * 4
    assert model.locate([[]], gazetteer) == [None]
    assert model.locate([], gazetteer) == []


def test_scores_do_not_depend_on_the_batch(model):
    talker = [post("the day was long " * 30 + "@boston1")] * 30
    together = model.scores([talker, *USERS])[0][1:]
    alone = np.vstack([model.scores([user])[0] for user in USERS])
    np.testing.assert_allclose(together, alone, rtol=1e-4, atol=1e-4)


def test_a_saved_model_gives_the_same_answers(model, gazetteer, tmp_path):
    save_model(model, tmp_path / "m")
    loaded = load_model(tmp_path / "m")
    np.testing.assert_allclose(loaded.scores(USERS)[0], model.scores(USERS)[0], atol=1e-5)
    assert loaded.temperature == model.temperature != 1


def test_weights_of_the_wrong_shape_are_refused(model, tmp_path):
    state = model.state()
    facts = dict(state.facts, words=state.facts["words"][1:])
    write_state(state._replace(facts=facts), tmp_path / "m")
    with pytest.raises(DatabaseError, match="damaged"):
        load_model(tmp_path / "m")


@pytest.mark.parametrize("kind", TINY)
def test_the_seed_decides_the_weights_and_the_callers_state_is_kept(kind, data):
    before = torch.get_rng_state()
    a, b, c = (trained(kind, data._replace(seed=s), epochs=1).scores(USERS)[0] for s in (1, 1, 2))
    assert np.array_equal(a, b) and not np.array_equal(a, c)
    assert torch.equal(before, torch.get_rng_state())


def test_threads_train_as_if_alone_and_leave_pytorch_as_it_was(data):
    def scores(seed):
        return trained("mlp", data._replace(seed=seed), epochs=2).scores(USERS)[0]

    def host():
        state = torch.get_rng_state().tolist(), torch.get_num_threads(), torch.is_grad_enabled()
        return state, list(warnings.filters), threading.active_count()

    alone = list(map(scores, range(3)))
    before = host()
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(scores, range(3))), alone)
    assert host() == before


@pytest.mark.parametrize(
    ("kind", "settings"), [*((kind, {}) for kind in TINY), ("mlp", {"task": "regression"})]
)
def test_a_training_step_keeps_to_its_device(kind, settings, data, monkeypatch):
    """The meta device stands in for a GPU: it too refuses tensors that were left on the CPU."""
    fit, devices = networks.fit, []

    def one_step(network, loss, lengths, *rest):
        if isinstance(network, torch.nn.ParameterList):  # LINE, which is for the CPU
            return fit(network, loss, lengths, *rest)
        with OnOneDevice():
            value = loss(networks.batches(lengths, 16, shuffle=True)[0])
            value.backward()
        devices.append(value.device.type)
        if type(network).__name__ != "Wsabie":  # which another network follows
            raise InterruptedError
        return 0.0

    monkeypatch.setattr(networks, "best_device", lambda: torch.device("meta"))
    monkeypatch.setattr(networks, "fit", one_step)
    with pytest.raises(InterruptedError):
        trained(kind, data, **settings)
    assert set(devices) == {"meta"}


class OnOneDevice(torch.overrides.TorchFunctionMode):
    """Some kernels of the meta device do not look where their arguments are."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        given = [*args, *(kwargs or {}).values()]
        tensors = [each for each in given if isinstance(each, torch.Tensor) and each.dim()]
        assert len({each.device for each in tensors}) < 2, function
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("kind", TINY)
def test_too_little_data_and_bad_settings_are_named(kind, data):
    with pytest.raises(InputError, match="at least 2 geotagged users"):
        trained(kind, data._replace(train=data.train[:1]))
    with pytest.raises(InputError, match="at least 2 geotagged users"):
        trained(kind, data._replace(train=[]))
    with pytest.raises(InputError, match="no word"):
        trained(kind, data._replace(train=[user._replace(posts=()) for user in data.train]))
    with pytest.raises(OptionError, match="epochs must be above 0"):
        trained(kind, data, epochs=0)
    with pytest.raises(OptionError, match="dropout must be"):
        trained(kind, data, dropout=1)


def test_the_command_trains_a_network_that_workers_can_use(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    Path("in.jsonl").write_text("".join(json.dumps(each) + "\n" for each in tweets()))
    options = ["--set", "cell_size=12", "--set", "batch_size=16", "--set", "word_dropout=0.1"]
    assert main(["train", "in.jsonl", "-o", "m", "--model", "mlp", *options]) == 0
    tweet = {"id_str": "1", "text": "wicked chowder", "user": {"location": ""}, "pad": "x" * 19999}
    Path("new.jsonl").write_text((json.dumps(tweet) + "\n") * 250)
    resolve = ["new.jsonl", "out.jsonl", "--text-model", "m", "--cores", "2"]
    subprocess.run([sys.executable, "-m", "carmen2.cli", *resolve], check=True, timeout=600)
    lines = Path("out.jsonl").read_text().splitlines()
    assert [json.loads(line)["location"]["city"] for line in lines] == ["Boston"] * 250
