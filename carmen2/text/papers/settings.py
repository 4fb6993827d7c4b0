"""Checks that all the models' settings share."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

from carmen2.errors import OptionError


def check_numbers(settings: Any) -> None:
    """Refuse a size or rate that is not positive. Dropouts and decays may be 0."""
    for field in dataclasses.fields(settings):
        name, given = field.name, getattr(settings, field.name)
        for value in given if isinstance(given, tuple) else (given,):
            if isinstance(value, bool | str):
                continue
            if name.endswith(("dropout", "decay")):
                if not 0 <= value < 1:
                    raise OptionError(f"{name} must be at least 0 and below 1, not {value}")
            elif not 0 < value < math.inf:
                raise OptionError(f"{name} must be above 0, not {value}")
