import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from lib.errors import InputError
from lib.geo.coordinates import transform_xy
from lib.indicators.weather import INDICATORS
from lib.inputs.case.risk import RiskTable
from lib.inputs.read.risk_table import SHARES, read_indicator_table


@pytest.fixture
def table():
    values = np.random.default_rng(0).uniform(2, 30, (100, 8)).round(2)
    north, east = 1000 * np.indices((10, 10)).reshape(2, -1)
    return pd.DataFrame(values, columns=INDICATORS + SHARES).assign(X=36e4 + east, Y=33e5 + north)


@pytest.fixture
def read(tmp_path):
    def read(table, hazards=INDICATORS, **layer):
        table.to_csv(tmp_path / "grid.csv", index=False)
        layer = {"path": tmp_path / "grid.csv", "x": "X", "y": "Y", "crs": "EPSG:32651"} | layer
        return read_indicator_table(RiskTable(**layer), hazards)

    return read


def test_row_order_and_fractions_change_nothing(table, read):
    clean = read(table)
    assert clean.area.to_numpy() == pytest.approx(1e6, rel=0.002)
    table[[*SHARES, "RH"]] /= 100
    other = read(table.sample(frac=1, random_state=0))
    assert other.attrs["fractions"] == [*SHARES, "RH"]
    pd.testing.assert_frame_equal(clean, other)


def test_degrees_and_polygons_give_the_same_cells(table, read, tmp_path):
    clean = read(table)
    clean.to_file(tmp_path / "cells.gpkg")
    table[["X", "Y"]] = transform_xy(table[["X", "Y"]], "EPSG:32651", "EPSG:4326")
    polygons = read_indicator_table(RiskTable(path=tmp_path / "cells.gpkg"), INDICATORS)
    for other in (read(table, crs="EPSG:4326"), polygons):
        assert isinstance(other, gpd.GeoDataFrame) and other["RH"].equals(clean["RH"])
        assert other[["x", "y"]].to_numpy() == pytest.approx(clean[["x", "y"]].to_numpy(), abs=1)


def test_a_district_is_one_name_however_its_accent_is_stored(table, read):
    cells = read(table.assign(area=["Frysl\u00e2n", "Frysla\u0302n"] * 50), district="area")
    assert set(cells["district"]) == {"Frysl\u00e2n"}


def test_incomplete_rows_are_counted_and_unused_hazards_may_be_absent(table, read):
    table.loc[:2, "GreenPct"] = np.nan
    cells = read(table.drop(columns="DrySpell"), ["HotDays35", "RH"])
    assert (len(cells), cells.attrs["incomplete"]) == (97, 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(BuiltPct=255), "'BuiltPct' holds 255"),
        (lambda t: t.assign(Wind10=-9999), "code for no data"),
        (lambda t: t.assign(R50mm=np.nan), "0 complete rows.*R50mm"),
        (lambda t: t.drop(columns="RH"), "no column 'RH'"),
        (lambda t: pd.concat([t, t[:1]]), "row 102 repeats the place"),
        (lambda t: t.assign(X=t["X"] / 1e4, Y=t["Y"] / 1e5), "look like degrees"),
    ],
)
def test_faults_are_named(table, read, change, message):
    with pytest.raises(InputError, match=message):
        read(change(table))


def test_shares_must_be_on_one_scale_and_fit_in_a_cell(table, read):
    with pytest.raises(InputError, match="row 2: the shares add up to 150%"):
        read(table.assign(BuiltPct=80, GreenPct=60, WaterPct=10))
    small = table.assign(GreenPct=table.GreenPct / 100)
    with pytest.raises(InputError, match=r"GreenPct never exceeds 1.*`percent: \[GreenPct\]`"):
        read(small)
    assert read(small, percent=["GreenPct"]).GreenPct.max() == small.GreenPct.max()
    # A hundred times as much would not fit, so this one is in percent.
    assert read(small.assign(BuiltPct=69, WaterPct=30)).GreenPct.max() == small.GreenPct.max()
