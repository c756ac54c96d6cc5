"""Second solutions of the recurring jobs, written from their instructions and input files alone.

Each solves the usual form of its input, and falls for one trap if `naive` is set. Its `repairs` are the
replacements with which a person who has looked at a drifted input would bring it back to the usual form.
"""

import csv
import io
from decimal import Decimal

SOLUTIONS = {}


def solution(repairs):
    def register(solve):
        SOLUTIONS[f"jobs/{solve.__name__.replace('_', '-')}"] = (solve, repairs)
        return solve

    return register


def records(text):
    return list(csv.DictReader(io.StringIO(text)))


def number(text):
    return Decimal(text.strip("$€ ").replace(",", ""))


def table(header, rows):
    return [header.split(), *rows]
