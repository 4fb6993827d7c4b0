"""#TagSpace (Weston, Chopra and Adams 2014): texts and their tags in one embedding space."""

from carmen2.text.papers.tagspace.hashtags import HashtagModel, train_on_hashtags
from carmen2.text.papers.tagspace.model import TagSpace, load, train
from carmen2.text.papers.tagspace.settings import Settings

__all__ = ["HashtagModel", "Settings", "TagSpace", "load", "train", "train_on_hashtags"]
