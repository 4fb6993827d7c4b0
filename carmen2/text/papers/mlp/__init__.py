"""The multilayer perceptron of Lourentzou, Morales and Zhai (2017), over TF-IDF."""

from carmen2.text.papers.mlp.model import Mlp, load, train
from carmen2.text.papers.mlp.settings import Settings

__all__ = ["Mlp", "Settings", "load", "train"]
