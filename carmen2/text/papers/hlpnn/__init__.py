"""The hierarchical location prediction neural network of Huang and Carley (2019)."""

from carmen2.text.papers.hlpnn.model import Hlpnn, load, train
from carmen2.text.papers.hlpnn.settings import Settings

__all__ = ["Hlpnn", "Settings", "load", "train"]
