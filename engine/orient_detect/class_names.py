"""Class names as people type them."""

import csv
from typing import Any

import pandas


def class_name(value: Any) -> str:
    """Case and surrounding spaces do not count, and a spreadsheet's 1.0 is the class 1."""
    if pandas.isna(value):
        return ""
    is_whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if is_whole else value).strip().casefold()


def class_set(text: Any) -> frozenset[str]:
    """From names with commas between them. One that holds a comma is in double quotes."""
    rows = csv.reader(class_name(text).splitlines(), skipinitialspace=True)
    return frozenset(class_name(name) for row in rows for name in row) - {""}
