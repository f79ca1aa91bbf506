"""The papers' numbers as printed and in words."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from lib.prose import MODEL_NAMES

_NAMES = MODEL_NAMES | {
    "BuiltPct": "built-up share (BuiltPct)",
    "GreenPct": "green share (GreenPct)",
    "WaterPct": "water share (WaterPct)",
    "train_accuracy": "training accuracy",
    "train_f1": "training F1 score",
    "train_auc": "training AUC",
    "test_accuracy": "test accuracy",
    "test_f1": "test F1 score",
    "test_auc": "test AUC",
}


def read_numbers(path: Path) -> pd.DataFrame:
    """data/published/numbers.csv. Values stay text, because their last digit matters."""
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def claim_in_words(row: Mapping[str, str], variables: pd.DataFrame) -> str:
    """A published number's `claim`, with the codes of its `group` and `item` spelt out.

    `variables` is data/reference/heat-variables.csv, indexed by variable.
    """

    def name(code: str) -> str:
        if code not in variables.index:
            return _NAMES.get(code, code)
        meaning = variables.at[code, "meaning"].partition(",")[0]
        return f"{meaning[0].lower()}{meaning[1:]} ({code})"

    names = {key: " × ".join(map(name, row[key].split(" × "))) for key in ("group", "item")}
    unit = variables["unit"].get(row["item"])
    return row["claim"].format(**names, unit=f" ({unit})" if pd.notna(unit) else "")
