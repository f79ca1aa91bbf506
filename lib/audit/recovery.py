"""Mark a paper's rule and the calibrated test against a planted truth."""

from pathlib import Path

import pandas as pd

from lib.audit.shapes import SHAPES
from lib.errors import InputError, refuse_unknown
from lib.inputs.case.layers import TableLayer
from lib.inputs.read.tables import read_columns
from lib.thresholds.verdicts import BENT, SHARP

KEYS = ["group", "feature"]
# Truths under which neither a threshold nor its absence is required: a break with few cells on
# one side, and the product of two predictors.
UNSCORED = ["edge", "interaction"]
# A truth file may name a shape by the verdict that it deserves.
_SHAPE_OF_VERDICT = {"break": "broken", "curve": "curved"}
# What each method made of a plot. `marked` adds these columns, and `counts` sums them.
MARKS = ["rule_reports", "rule_covers", "test_finds_bend", "test_finds_break", "test_covers"]


def read_truth(path: Path) -> pd.DataFrame:
    """A case's truth file by group and feature: each `shape`, and where a break is `planted`."""
    sizes = ["slope", "drift", "crossing", "crossing_alone", "sensitivity"]
    # The numbers are not checked, since each row has a unit of its own.
    truth = read_columns(
        TableLayer(path=path), text=[*KEYS, "shape"], numbers=["location", *sizes], optional=sizes
    )
    truth["shape"] = truth["shape"].str.lower().replace(_SHAPE_OF_VERDICT)
    refuse_unknown(sorted(truth["shape"]), [*SHAPES, *UNSCORED], f"{path.name}:", " is not a shape")
    truth = truth.set_index(KEYS).rename(columns={"location": "planted"})
    if truth.index.has_duplicates:
        group, feature = truth.index[truth.index.duplicated()][0]
        raise InputError(f"{path.name} has two rows for {feature} in {group}.")
    return truth


def marked(thresholds: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """A `verdict_table` with its truth and the `MARKS`. What was not planted has no effect."""
    table = thresholds.join(truth[["shape", "planted"]]).fillna({"shape": "none"})
    rule = table.reindex(columns=["paper_rule", "paper_low", "paper_high"])
    reports = rule["paper_rule"].notna()
    return table.assign(
        rule_reports=reports,
        rule_covers=reports & table["planted"].between(rule["paper_low"], rule["paper_high"]),
        test_finds_bend=table["verdict"].isin(BENT),
        test_finds_break=table["verdict"].isin(SHARP),
        test_covers=table["planted"].between(table["low"], table["high"]),
    )


def counts(table: pd.DataFrame, by: str | list[str] = "shape") -> pd.DataFrame:
    """For each shape in a `marked` table: its plots, and how many of them have each mark."""
    groups = table.groupby(by)
    return groups.size().to_frame("plots").join(groups[MARKS].sum())
