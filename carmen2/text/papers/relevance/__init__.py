"""Locational relevance (Anastácio, Martins and Calado 2009): is a document about somewhere?"""

from carmen2.errors import import_extra

import_extra("sklearn", "train")
import_extra("Stemmer", "train")

from carmen2.text.papers.relevance.features import Document  # noqa: E402
from carmen2.text.papers.relevance.gate import Gate, Settings, load, train  # noqa: E402
from carmen2.text.papers.relevance.svm import RelevanceClassifier  # noqa: E402
from carmen2.text.papers.relevance.table import cross_validate  # noqa: E402

__all__ = [
    "Document",
    "Gate",
    "RelevanceClassifier",
    "Settings",
    "cross_validate",
    "load",
    "train",
]
