"""The transcribed numbers against the papers' text, and the allowance for rounding."""

import re

import numpy as np
import pandas as pd
import pytest

from lib.audit.claims import read_numbers
from lib.project import DATA
from tests.chapters import defined_in

NUMBERS = read_numbers()
PAPERS = {"heat": "heat-tianjin", "phenology": "phenology-china", "risk": "risk-ningbo"}
HEADING = re.compile(r"^(Abstract|\d(?:\.\d)*)(?:\. [A-Z].*)?$", re.MULTILINE)


@pytest.fixture(scope="module")
def sections(shared):
    found = {}
    for study, name in PAPERS.items():
        text = (shared / "papers" / f"{name}.txt").read_text(encoding="utf-8")
        parts = HEADING.split(text.replace("−", "-").replace("’", "'"))[1:]
        found |= {(study, at): words for at, words in zip(parts[::2], parts[1::2], strict=True)}
    return found


def values(study, quantity):
    return NUMBERS.query("study == @study and quantity == @quantity").set_index("group").value


def test_every_number_stands_in_its_section_with_its_digits_and_sign(sections):
    for row in NUMBERS[NUMBERS.quantity != "rank"].itertuples():
        whole = rf"(?<![\d.-]){re.escape(row.value)}(?!\.?\d)"
        assert re.search(whole, sections[row.study, row.section]), row


def test_each_city_has_its_own_value_and_none_is_missing(sections):
    cities = "|".join(pd.read_csv(DATA / "reference" / "capitals.csv").city)
    named = rf"({cities})(?:: | \()(-?\d+\.\d+)"
    warming, wetting = sections["phenology", "3.4"].split("We then summarize pre_slope")
    # The rest are named in running text, which the test above covers.
    for text, quantity, others in [
        (sections["phenology", "3.1"], "city_sos", []),
        (warming, "tem_threshold", ["Hohhot", "Haikou"]),
        (wetting, "pre_threshold", ["Haikou"]),
    ]:
        assert dict(re.findall(named, text)) == values("phenology", quantity).drop(others).to_dict()


def test_tables_are_transcribed_cell_by_cell(sections):
    rows = [line.split("\t") for line in sections["phenology", "3.1"].splitlines()]
    table = {row[1]: re.findall(r"-?[\d.]+", " ".join(row[2:])) for row in rows if len(row) == 6}
    own = NUMBERS[(NUMBERS.section == "3.1") & NUMBERS.quantity.str.startswith("zone_")]
    for zone, cells in own.groupby("group").value:
        assert [list(cells)] == [row for name, row in table.items() if name.startswith(zone)]
    scores = values("risk", "score")
    models = {"logistic": "Logistic Regression", "random_forest": "Random Forest"}
    for model, name in (models | {"xgboost": "XGBoost"}).items():
        assert "\t".join([name, *scores[model]]) in sections["risk", "3.4.1"]


def test_every_quantity_has_one_tolerance_and_every_number_one_row():
    tolerances = pd.read_csv(DATA / "audit" / "tolerances.csv")
    keys = ["study", "quantity"]
    each = tolerances[
        [*keys, "tolerance"]
    ].drop_duplicates()  # thresholds have a row for each scope
    assert each[keys].values.tolist() == NUMBERS[keys].drop_duplicates().values.tolist()
    assert not NUMBERS.duplicated([*keys, "group", "item"]).any()


def test_rounding_follows_the_printed_digits():
    rounding = defined_in("43_audit_arithmetic").rounding
    assert [rounding(text) for text in ("0.300", "-13", "88.00")] == pytest.approx(
        [5e-4, 0.5, 5e-3]
    )


@pytest.mark.parametrize(("printed", "agrees"), [("3.1", True), ("3.12", False), ("2.90", True)])
def test_a_sum_may_miss_by_its_terms_rounding_and_no_more(printed, agrees):
    """1.0 + 2.0 stands for anything from 2.9 to 3.1."""
    follows = defined_in("43_audit_arithmetic").follows
    assert follows(printed, np.sum, pd.Series(["1.0", "2.0"]))["agrees"] is agrees
