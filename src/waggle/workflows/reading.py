"""Turns the text of a YAML or JSON file into plain data, at a bounded cost. Every problem is a `ValueError`."""

import contextlib
import json
import re
from typing import Any

from waggle.tools import safe_yaml


def read_data(text: str) -> Any:
    safe_yaml.check_length(text)
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    with contextlib.suppress(json.JSONDecodeError, RecursionError):  # YAML lacks JSON's tabs and surrogate pairs.
        return json.loads(text, object_pairs_hook=safe_yaml.unique, parse_int=str, parse_float=str)
    return safe_yaml.load(text)
