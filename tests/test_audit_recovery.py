"""A user's truth file, and the marks that each method earns against it."""

import numpy as np
import pandas as pd
import pytest

from lib.audit.recovery import counts, marked, read_truth
from lib.errors import InputError

HEADER = "group,feature,shape,location\n"


def truth_of(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "truth.csv").write_text(text, encoding=encoding)
    return read_truth(path)


def test_the_words_break_and_curve_still_read(tmp_path):
    rows = "2020,NDVI,break,0.3\n2020,BH,Curve,\nNA,DEM,broken,12\nNA,ET,none,\n"
    truth = truth_of(tmp_path, HEADER + rows, "utf-8-sig")
    assert list(truth["shape"]) == ["broken", "curved", "broken", "none"]
    assert truth.planted.dropna().to_dict() == {("2020", "NDVI"): 0.3, ("NA", "DEM"): 12}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "summer,BH,brokn,1\n", "'brokn' is not a shape.*'broken'"),
        (HEADER + "summer,BH,broken,1\nsummer,BH,curved,\n", "two rows for BH in summer"),
        ("group,feature,location\nsummer,BH,1\n", "shape"),
    ],
)
def test_a_faulty_truth_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        truth_of(tmp_path, text)


def test_marks_counted_by_hand(tmp_path):
    """Two planted breaks, and a threshold in a predictor that the file does not list."""
    truth = truth_of(tmp_path, HEADER + "summer,BH,broken,5\nsummer,DEM,broken,5\n")
    thresholds = pd.DataFrame(
        [
            ("summer", "BH", 7.0, 6.0, 8.0, "break", 4.0, 6.0),
            ("summer", "DEM", 5.0, 4.0, 6.0, "curve", np.nan, np.nan),
            ("summer", "ET", 1.0, 0.0, 2.0, "no evidence", np.nan, np.nan),
        ],
        columns=[
            "group",
            "feature",
            "paper_rule",
            "paper_low",
            "paper_high",
            "verdict",
            "low",
            "high",
        ],
    ).set_index(["group", "feature"])
    assert counts(marked(thresholds, truth)).T.to_dict("list") == {
        "broken": [2, 2, 1, 2, 1, 1],
        "none": [1, 1, 0, 0, 0, 0],
    }
