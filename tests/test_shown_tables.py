import pandas as pd
import pytest
from bs4 import BeautifulSoup

from lib.notebook import show
from lib.notebook.table_html import SIGNIFICANT


@pytest.fixture
def shown(monkeypatch):
    def page(frame, **options):
        pages = []
        monkeypatch.setattr(show, "html", pages.append)
        show.table(frame, "verdicts", "Verdicts.", **options)
        return BeautifulSoup(pages[0], "html.parser")

    return page


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("slope", [3e-9, 0.0, *[0.4491] * 20], ["3e−09", "0.000", "0.449"]),
        ("slope", [-0.000123456, 0.7, 1523.71], ["−0.000123", "0.700", "1,524"]),
        ("published", [0.683, 12.37, 0.00004], ["0.683", "12.37", "0.0000400"]),
        ("p_value", [1.25e-33, 0.72939], ["<0.001", "0.729"]),
        ("area", [126.63, 87.6], ["126.63", "87.60"]),
        ("lon", [116.25812, 87.61734], ["116.258", "87.617"]),
        ("east", [116.25812, 116.31234], ["116.258", "116.312"]),
        ("year", [2001, 2023], ["2001", "2023"]),
        ("cell-years", [2671933, 2001], ["2,671,933", "2,001"]),
        ("cells", [2047, 350], ["2,047", "350"]),
        ("slope", [float("nan"), float("-inf")], ["–", "−∞"]),
        ("published", ["-0.70", "", "A-1"], ["−0.70", "–", "A-1"]),
        ("kept", [True, False], ["yes", "no"]),
    ],
)
def test_numbers_are_short_steady_and_never_rounded_to_zero(shown, name, values, expected):
    assert [cell.text for cell in shown(pd.DataFrame({name: values}))("td")][:3] == expected


def test_zero_has_no_sign(shown):
    page = shown(pd.DataFrame({"place": [-0.0, -0.0312]}), digits={"place": SIGNIFICANT})
    assert [cell.text for cell in page("td")] == ["0", "−0.0312"]


def test_columns_are_picked_ordered_and_headed_and_text_stays_text(shown):
    frame = pd.DataFrame({"slope": [-1.2345], "code": [7], "city": ["<b>A-1</b>"]})
    columns = {"city": "City", "zone": "Zone", "slope": "Slope (<°C>)"}
    page = shown(frame, columns=columns, digits={"slope": 1})
    assert [cell.text for cell in page("th")] == ["City", "Slope (<°C>)"]
    assert [cell.text for cell in page("td")] == ["<b>A-1</b>", "−1.2"]


@pytest.mark.parametrize(
    ("rows", "scrolls", "cut"),
    [(25, False, False), (26, True, False), (1000, True, False), (1001, True, True)],
)
def test_a_long_table_scrolls_and_a_very_long_one_is_cut_and_says_so(shown, rows, scrolls, cut):
    page = shown(pd.DataFrame({"cell": range(rows)}))
    assert [cell.text for cell in page("td")] == [str(row) for row in range(min(rows, 1000))]
    assert page.select_one(".scrolls").has_attr("style") == scrolls
    assert (f"First 1,000 of {rows:,} rows" in page.text) == cut
