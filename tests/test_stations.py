import re

import pandas as pd
import pytest

from lib.errors import InputError
from lib.inputs.case.load import load_case
from lib.inputs.case.risk import StationRecords
from lib.inputs.read.stations import known_ids, read_network
from tests.chapters import defined_in

chapter = defined_in("30_risk_data")
HEADER = "station,date,tmax,rain,humidity,wind\n"
NORMALS = "station,lon,lat,HotDays35,R50mm,DrySpell,RH,Wind10\n"


@pytest.fixture
def network(tmp_path):
    def read(text, kind="daily", layer=None, **block):
        (tmp_path / "a.csv").write_text(text)
        block = {"years": [2020, 2020], "stations": {"a": {"lon": 5, "lat": 52}}} | block
        block[kind] = {"path": "a.csv"} | (layer or {})
        return read_network(StationRecords.model_validate(block, context={"folder": tmp_path}))

    return read


def test_dutch_stations_equal_the_independent_table(shared):
    listed = re.findall(
        r"^\| (\d{3}) .*?\|.*?\|(.*)\|$", (shared / "mirror/README.md").read_text(), re.M
    )
    expected = pd.DataFrame([row.split("|") for _, row in listed], [key for key, _ in listed])
    records = load_case("observed").risk.recent
    records.daily.path = sorted((shared / "mirror").rglob("etmgeg_*.txt"))
    months = chapter.monthly_indicators(read_network(records).days, chapter.Limits(30, 20, 10), 0.8)
    means = chapter.period_means(months, 10)
    assert list(means.index) == list(expected.index) and len(means) == 11
    seen = means[["HotDays35_seen", "R50mm_seen", "Wind10_seen", "RH"]].round(1)
    assert seen.to_numpy() == pytest.approx(expected.to_numpy(float))
    # That table counts a lost day as an ordinary one, which moves two stations by under 0.1.
    estimated = means[["HotDays35", "R50mm", "Wind10", "RH"]].to_numpy()
    assert estimated == pytest.approx(expected.to_numpy(float), abs=0.1)


def test_noaas_station_list_gives_positions(shared, tmp_path):
    (tmp_path / "584770-99999-2015.txt").write_text("2015 06 01 00 1 1 1 1 1 1 1 1\n")
    columns = {"station": "USAF", "name": "STATION NAME"}
    positions = {"path": shared / "samples/isd-lite/isd-history-block58.csv", "columns": columns}
    block = {"years": [2015, 2015], "isd_lite": "*.txt", "positions": positions}
    records = read_network(StationRecords.model_validate(block, context={"folder": tmp_path}))
    assert records.stations.loc["584770"].tolist() == ["DINGHAI", 122.117, 30.033]


def test_gsod_supplies_the_rain_beside_isd_lite(tmp_path):
    rows = (f"2015 06 01 {hour:02} 200 100 1 1 30 1 -9999 10\n" for hour in (0, 6, 12, 18))
    (tmp_path / "584770-99999-2015.txt").write_text("".join(rows))
    (tmp_path / "g.csv").write_text(
        "STATION,DATE,LATITUDE,LONGITUDE,TEMP,DEWP,MXSPD,MAX,PRCP,PRCP_ATTRIBUTES\n"
        "58477099999.0,2015-06-01,30.03,122.1,68,50,19.4,95,2.00,G\n"
    )
    block = {"years": [2015, 2015], "isd_lite": "*.txt", "gsod": "g.csv"}
    days = read_network(StationRecords.model_validate(block, context={"folder": tmp_path})).days
    assert days[["tmax", "rain", "wind"]].to_numpy().tolist() == [[20, 50.8, 3]]


@pytest.mark.parametrize(
    ("row", "layer"),
    [
        (
            "95,1.9685,0.8,19.4",
            {"units": {"tmax": "F", "rain": "in", "humidity": "fraction", "wind": "knots"}},
        ),
        ("308.15,5,80,36", {"units": {"tmax": "K", "rain": "cm", "wind": "km/h"}}),
        ("350,500,80,100", {"scale": {"tmax": 0.1, "rain": 0.1, "wind": 0.1}}),
    ],
)
def test_declared_units_land_exactly_on_the_limits(network, row, layer):
    days = network(f"{HEADER}a,2020-01-01,{row}\n", layer=layer).days
    assert days.iloc[0, 2:].tolist() == [35, 50, 80, 10]


def test_chinas_codes_for_snow_are_read_once_their_trace_is_named(network):
    codes = [31025, 30104, 32003, 32700, 32766, 1250]
    rows = "".join(f"a,2020-01-0{day},5,{code},80,3\n" for day, code in enumerate(codes, 1))
    layer = {"scale": {"rain": 0.1}, "missing": [32766]}
    rain = network(HEADER + rows, layer=layer | {"trace": 32700}).days["rain"]
    assert rain.fillna(-1).tolist() == [2.5, 10.4, 0.3, 0, -1, 125]
    with pytest.raises(InputError, match=r"rain is 31025.*`trace: 32700`"):
        network(HEADER + rows, layer=layer)


def test_a_file_without_rain_or_station_column(network):
    records = network("date,tmax,humidity,wind\n2020-01-01,5,80,3\n", layer={"absent": ["rain"]})
    assert records.days["station"].tolist() == ["a"] and records.days["rain"].isna().all()


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,2020-01-01,350,0,80,3", "'tmax' reaches 350.*`scale`"),
        ("a,2020-01-01,5,-1,80,3", "'rain' reaches -1.*`trace`"),
        ("a,2020-01-01,5,-9999,80,3", "missing: \\[-9999\\]"),
        ("a,2020-01-01,5,0,0.8,3", "humidity never exceeds 1%"),
        ("a,2020-01-01,5,0,80,3\na,2020-01-01,6,0,80,3", "two different rows for 2020-01-01"),
        ("a,1990-01-01,5,0,80,3", "cover 1990–1990, but `years` asks for 2020–2020"),
        ("b,2020-01-01,5,0,80,3", "Station 'b' has no position"),
        ("a,,5,0,80,3", "row 2 has no date"),
    ],
)
def test_faults_in_daily_tables_are_named(network, rows, message):
    with pytest.raises(InputError, match=message):
        network(f"{HEADER}{rows}\n")


def test_normals_keep_ids_as_typed_and_gaps_as_gaps(network):
    records = network(f"{NORMALS}061,121.5,29.8,20,,8,78,30\nNA,121,30,9,4,7,80,20\n", "normals")
    assert list(records.stations["name"]) == ["061", "NA"]
    assert records.normals["R50mm"].isna().tolist() == [True, False]
    with pytest.raises(InputError, match="No file holds station '61'"):
        known_ids(["61"], records.stations)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("b,121,30,32700,4,8,78,30", "'HotDays35' reaches 32700"),
        ("b,30,121,20,4,8,78,30", "swapped"),
        ("b,12130,2952,20,4,8,78,30", "must be degrees"),
        ("b,121,30,20,4,8,78,30\nb,121,30,21,4,8,78,30", "two different rows for station 'b'"),
    ],
)
def test_faults_in_normals_are_named(network, rows, message):
    with pytest.raises(InputError, match=message):
        network(f"{NORMALS}{rows}\n", "normals")
