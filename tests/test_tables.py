"""Tables as people save them, and tables as we write them."""

import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from lib.errors import InputError
from lib.inputs.case.layers import TableLayer, VectorLayer
from lib.inputs.read import tables
from lib.inputs.read.vectors import read_polygons
from lib.store.exports import write_csv

CLEAN = "name,day,value\n061,2020-01-31,1234.5\nNA,2020-02-01,-0.25\n乌鲁木齐,2020-02-02,\n"
EXPECTED = pd.DataFrame(
    {
        "name": ["061", "NA", "乌鲁木齐"],
        "day": pd.to_datetime(["2020-01-31", "2020-02-01", "2020-02-02"]),
        "value": [1234.5, -0.25, None],
    }
)


def read(path, content=None, **keys):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = TableLayer(path=path, **keys)
    frame = tables.read_table(table, text=["name"], dates=["day"], numbers=["value"])
    return frame.reset_index(drop=True)


def with_dates(*dates):
    text = CLEAN
    for old, new in zip(EXPECTED.day.dt.strftime("%Y-%m-%d"), dates, strict=True):
        text = text.replace(old, new)
    return text


VARIANTS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "title and gaps": "Survey, 2020\n\n" + CLEAN.replace("\nNA", "\n,,\n\nNA"),
    "headers": CLEAN.replace("name,day,value", " Name ,DAY, Value"),
    "real minus": CLEAN.replace("-0.25", "−0.25"),
    "full width": CLEAN.replace("-0.25", "－０．２５").replace("2020-01", "２０２０-０１"),
    "percent": CLEAN.replace("1234.5", "1234.5%").replace("-0.25", "-0.25 %"),
    "day first": with_dates("31.01.2020", "01.02.2020", "2.2.2020"),
    "month first": with_dates("1/31/2020", "2/1/2020", "2/2/2020 0:00"),
    "other dates": with_dates("20200131", "2020年2月1日", "2 Feb 2020"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_equals_the_clean_file(tmp_path, variant):
    frame = read(tmp_path / "a.csv", VARIANTS[variant])
    pd.testing.assert_frame_equal(frame, EXPECTED, check_dtype=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["Москва", "a−b", "Köln", "东"])
def test_unicode_needs_no_encoding(tmp_path, name, encoding):
    content = f"name,day,value\n{name},2020-01-31,1\n".encode(encoding)
    assert read(tmp_path / "a.csv", content).name[0] == name


OTHER_ENCODINGS = [
    ("河西区", "GBK"),
    ("Köln", "Windows-1252"),
    ("서울", "euc_kr"),
    ("León", "latin-1"),
]


@pytest.mark.parametrize(("name", "encoding"), OTHER_ENCODINGS)
def test_another_encoding_is_asked_for_and_not_guessed(tmp_path, name, encoding):
    content = f"name,day,value\n{name},2020-01-31,1\n".encode(encoding)
    with pytest.raises(InputError, match=r"a\.csv is not text in UTF-8.*`encoding`"):
        read(tmp_path / "a.csv", content)
    assert read(tmp_path / "a.csv", encoding=encoding).name[0] == name


def test_an_unknown_encoding_is_refused_in_the_case(tmp_path):
    with pytest.raises(ValueError, match="'Chinese2' is no known encoding"):
        TableLayer(path=tmp_path / "a.csv", encoding="Chinese2")


def district_file(path, name, encoding, field="name"):
    """One district, with its text put in as bytes. A shapefile is left without its .cpg."""
    fields = {"f" * len(field.encode(encoding)): ["n" * len(name.encode(encoding))]}
    square = [shapely.box(117, 39, 118, 40)]
    frame = gpd.GeoDataFrame(fields | {"day": "2020-01-31", "value": 1}, geometry=square, crs=4326)
    frame.to_file(path)
    path.with_suffix(".cpg").unlink(missing_ok=True)
    text = path.with_suffix(".dbf") if path.suffix == ".shp" else path
    content = text.read_bytes().replace(frame.columns[0].encode(), field.encode(encoding))
    text.write_bytes(content.replace(frame.iloc[0, 0].encode(), name.encode(encoding)))
    return path


@pytest.mark.parametrize("suffix", [".shp", ".geojson"])
@pytest.mark.parametrize(("name", "encoding"), OTHER_ENCODINGS)
def test_a_vector_file_that_states_no_encoding_needs_one(tmp_path, name, encoding, suffix):
    path = district_file(tmp_path / f"a{suffix}", name, encoding)
    for keys in ({"name": "NAME"}, {"where": {"name": [name]}}):
        with pytest.raises(InputError, match="`encoding`"):
            read_polygons(VectorLayer(path=path, **keys))
        assert read_polygons(VectorLayer(path=path, encoding=encoding, **keys)).name[0] == name
    with pytest.raises(InputError, match="`encoding`"):
        read(path)
    assert read(path, encoding=encoding).name[0] == name


def test_a_shapefile_needs_no_encoding_with_a_cpg_or_if_its_text_is_unused(tmp_path):
    path = district_file(tmp_path / "a.shp", "Köln", "cp1252")
    assert len(read_polygons(VectorLayer(path=path))) == 1
    path.with_suffix(".cpg").write_text("1252")
    assert read_polygons(VectorLayer(path=path, name="name")).name[0] == "Köln"


def test_a_zipped_shapefile_with_chinese_field_names_needs_its_encoding(tmp_path):
    (folder := tmp_path / "loose").mkdir()
    district_file(folder / "a.shp", "Hexi", "GBK", field="名称")
    path = shutil.make_archive(tmp_path / "a", "zip", folder)
    with pytest.raises(InputError, match="`encoding`"):
        read_polygons(VectorLayer(path=path, name="名称"))
    assert read_polygons(VectorLayer(path=path, name="名称", encoding="GBK")).name[0] == "Hexi"


def test_excel_and_parquet_equal_the_clean_file(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"about": ["notes"]}).to_excel(book, sheet_name="Notes")
        EXPECTED.to_excel(book, sheet_name="Data", startrow=2, index=False)
    EXPECTED.to_parquet(tmp_path / "a.parquet")
    for name in ("a.xlsx", "a.parquet"):
        pd.testing.assert_frame_equal(read(tmp_path / name), EXPECTED, check_dtype=False)


@pytest.mark.parametrize(
    ("content", "cause", "keys", "value"),
    [
        ("name;day;value\na;2020-01-31;1,234\n", "row 2.*thousands", {"decimal": ","}, 1.234),
        ("name,day,value\na,01/02/2020,7\n", "day or the month", {"day_first": True}, 7),
        ("name,day,v\na,2020-01-31,7\n", "no column 'value'", {"columns": {"value": "v"}}, 7),
    ],
)
def test_open_questions_are_asked_and_can_be_answered(tmp_path, content, cause, keys, value):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.csv", content)
    assert read(tmp_path / "a.csv", **keys).value[0] == value


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("-0.25", "-0,25"), "row 3 has more cells"),
        (CLEAN.replace("-0.25", "high"), "row 3: 'high' is not a number"),
        (CLEAN.replace("-0.25", "10²"), "row 3: '10²' is not a number"),
        (CLEAN.replace("1234.5", "12%"), "row 3: '-0.25' has no % sign"),
        (CLEAN.replace("2020-02-01", "43862"), "row 3: '43862' looks like a spreadsheet's day"),
        (CLEAN.replace("-0.25", "-9999"), "code for no data"),
        (CLEAN.replace("2020-02-01", "2020-02-31"), "row 3.*not a date"),
        ("name,day,value,value\na,2020-01-31,1,2\n", "2 columns called 'value'"),
        ("name,day,value\n", "no rows"),
        ("", "empty"),
    ],
)
def test_broken_tables_name_their_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.csv", content)


def test_oversized_table_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        read(tmp_path / "a.csv")


def test_written_text_cannot_become_a_formula(tmp_path):
    names = pd.Categorical(["=1+1", "@x", "-2+3", "-5", "061", "Xi'an"])
    write_csv(pd.DataFrame({"=name": names, "value": -1.5}), tmp_path / "a.csv")
    frame = pd.read_csv(tmp_path / "a.csv", dtype=str)
    assert frame["'=name"].tolist() == ["'=1+1", "'@x", "'-2+3", "-5", "061", "Xi'an"]
    assert set(frame.value) == {"-1.5"}


def test_numbers_are_written_as_pandas_writes_ten_digits_but_zero_has_no_sign(tmp_path):
    values = [1 / 3, np.nan, -2.5e-12, 1e15, np.inf, 1 / 3, 0.0]
    table = pd.DataFrame({kind: pd.Series(values, dtype=kind) for kind in ("f8", "f4", "Float64")})
    write_csv(table, tmp_path / "a.csv")
    expected = table.to_csv(index=False, float_format="%.10g", lineterminator="\n")
    assert (tmp_path / "a.csv").read_text() == expected
    write_csv(pd.DataFrame({"change": [-0.0, 0.0]}), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().split() == ["change", "0", "0"]
