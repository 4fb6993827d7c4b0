"""The kinds of text model: training, saving and loading them, and finding one that a user names."""

from __future__ import annotations

import dataclasses
import importlib
import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import msgspec

from carmen2.errors import DatabaseError, OptionError, import_extra
from carmen2.files import PathLike
from carmen2.gazetteer.opening import FileVersion, file_version
from carmen2.text.default import DefaultModel
from carmen2.text.protocol import TextModel, TrainingData

if TYPE_CHECKING:
    from carmen2.text.trained import TrainedModel


ENTRY_POINTS = "carmen2.text_models"
DEFAULT = "default"

#: A model, the path of a saved one, or the name of an entry point.
ModelChoice = TextModel | PathLike | None


class Kind(NamedTuple):
    """A kind's module has three names.

    Settings               a dataclass with a default for every field
    train(data, settings)  -> a `TrainedModel`
    load(state)            -> the model that gave this `ModelState`
    """

    module: str
    #: Whether it needs PyTorch. All need the train extra.
    is_neural: bool = False


ModelKind = Literal["ours", "mlp", "hlpnn", "tagspace", "relevance"]

KINDS: dict[str, Kind] = {
    "ours": Kind("carmen2.text.ours"),
    "mlp": Kind("carmen2.text.papers.mlp", is_neural=True),
    "hlpnn": Kind("carmen2.text.papers.hlpnn", is_neural=True),
    "tagspace": Kind("carmen2.text.papers.tagspace", is_neural=True),
    "relevance": Kind("carmen2.text.papers.relevance.gate"),
}


def _module(kind: str) -> Any:
    if kind not in KINDS:
        raise OptionError(f"no kind of model is called {kind!r}; choose from {', '.join(KINDS)}")
    if KINDS[kind].is_neural:
        import_extra("torch", "neural")
    import_extra("scipy", "train")
    return importlib.import_module(KINDS[kind].module)


def read_settings(kind: str, given: Mapping[str, Any]) -> Any:
    """Return a kind's `Settings`. Values may be text, as on a command line; lists have commas."""
    settings = _module(kind).Settings
    defaults = dataclasses.asdict(settings())
    values = {}
    for name, value in given.items():
        if name not in defaults:
            raise OptionError(f"{kind} has no setting {name!r}; it has {', '.join(defaults)}")
        is_list = isinstance(value, str) and isinstance(defaults[name], tuple | list)
        values[name] = [item for item in value.split(",") if item] if is_list else value
    try:
        return msgspec.convert(values, settings, strict=False)
    except msgspec.ValidationError as error:
        raise OptionError(f"bad setting for {kind}: {error}") from error


def train_model(kind: str, data: TrainingData, **settings: Any) -> TrainedModel:
    """Train a model of one of the `KINDS`."""
    checked = read_settings(kind, settings)
    from carmen2.text.territory import Territory

    model: TrainedModel = _module(kind).train(data, checked)
    writers = [*data.train, *data.validation]
    model.territory = Territory.of_homes([user.home for user in writers], data.gazetteer)
    return model


def save_model(model: TrainedModel, path: PathLike) -> None:
    """Write a model to one file, which every later release will open."""
    from carmen2.text.trained import write_state

    write_state(model.state(), path)


def load_model(path: PathLike) -> TrainedModel:
    """Read a saved model. Nothing in the file is run."""
    from carmen2.text.trained import read_state

    state = read_state(path)
    if state.kind not in KINDS:
        raise DatabaseError(f"{path}: unknown kind of model {state.kind!r}; upgrade carmen2")
    module = _module(state.kind)
    try:
        model: TrainedModel = module.load(state)
        model.restore_shared(state)
    except (KeyError, TypeError, ValueError) as error:
        raise DatabaseError(f"{path}: the model is damaged: {error!r}") from error
    return model


def choose_model(choice: ModelChoice) -> TextModel:
    """Return the model. Saved ones and entry points are loaded once in a process."""
    if choice is None or choice == DEFAULT:
        return DefaultModel()
    if not isinstance(choice, str | os.PathLike):
        return _checked(choice, repr(choice))
    return _saved(file_version(choice)) if Path(choice).is_file() else _installed(str(choice))


@lru_cache(maxsize=2)
def _saved(version: FileVersion) -> TextModel:
    return load_model(version.path)


@lru_cache(maxsize=8)
def _installed(name: str) -> TextModel:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        names = ", ".join([DEFAULT, *sorted(installed.names)])
        raise OptionError(f"{name}: no such file, and no such installed text model ({names})")
    target = installed[name].load()
    is_factory = isinstance(target, type) or (callable(target) and not hasattr(target, "locate"))
    return _checked(target() if is_factory else target, f"the entry point {name}")


def _checked(model: object, label: str) -> TextModel:
    if isinstance(model, type) or not isinstance(model, TextModel):
        raise OptionError(f"{label} is not a text model: an object with locate(users, gazetteer)")
    return model
