"""Stand-ins for the open services: their addresses, layouts, limits and traps."""

import csv
import gzip
import hashlib
import io
import re
import tempfile
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import xarray as xr
from affine import Affine
from pyproj import Transformer

from tests.sources import world
from tests.sources.server import PAGE, Reply

TOKEN = "se=2099-01-01&sp=rl&sig=SECRET"
ALBERS = "+proj=aea +lat_1=25 +lat_2=47 +lat_0=0 +lon_0=105 +x_0=0 +y_0=0 +datum=WGS84 +units=m"
SINUSOIDAL = "+proj=sinu +a=6371007.181 +b=6371007.181 +units=m"
MODIS_PIXEL = 463.312716528
BLOBS = "landsateuwest.blob.core.windows.net/landsat-c2/level-2/standard/oli-tirs"
STAC = "planetarycomputer.microsoft.com/api/stac/v1"
BANDS = {"blue": "SR_B2", "green": "SR_B3", "red": "SR_B4", "nir08": "SR_B5", "swir16": "SR_B6"}
BANDS |= {"swir22": "SR_B7", "qa_pixel": "QA_PIXEL", "lwir11": "ST_B10"}
CORNER = r"([NS])(\d\d)(?:_00_)?([EW])(\d\d\d)"


def _corner(north, lat, east, lon):
    return int(lon) * (1 if east == "E" else -1), int(lat) * (1 if north == "N" else -1)


def _md5(content):
    return hashlib.md5(content).hexdigest()


def tiles(server, places):
    """The three tiled products. Only tiles under the places exist."""

    def tiled(degrees, pixels, dtype, nodata, values, shift=0):
        @cache
        def tile(*corner):
            lon, lat = _corner(*corner)
            box, step = shapely.box(lon, lat, lon + degrees, lat + degrees), degrees / pixels
            grid = Affine(step, 0, lon - shift * step, 0, -step, lat + degrees + shift * step)
            if any(box.intersection(shapely.box(*place)).area for place in places):
                return world.geotiff(
                    "EPSG:4326", grid, (pixels,) * 2, dtype, nodata, places, values
                )

        return tile

    dem = tiled(1, 3600, "float32", None, world.elevation, shift=0.5)  # point-registered
    name = rf"Copernicus_DSM_COG_10_{CORNER}_00_DEM"
    server.serve(rf"copernicus-dem-30m.s3.amazonaws.com/({name})/\1.tif", lambda _, n, *c: dem(*c))

    cover = tiled(3, 36000, "uint8", 0, lambda *at: world.cover(*at, 50, 40, 20, 10, 60, 80))
    server.serve(
        "esa-worldcover.s3.eu-central-1.amazonaws.com/v200/2021/map/"
        f"ESA_WorldCover_10m_2021_v200_{CORNER}_Map.tif",
        lambda _, *corner: cover(*corner),
    )

    def heights(*at):
        return np.where((green := world.green(*at)) < 0.44, 255, 30 * green)

    def canopy(request):
        name = request.query["files"].removeprefix("ETH_GlobalCanopyHeight_10m_2020_")
        if request.query["path"] == "/3deg_cogs" and name[7:] == "_Map.tif":
            return trees(name[0], name[1:3], name[3], name[4:7])

    trees = tiled(3, 36000, "uint8", None, heights)
    server.serve("libdrive.ethz.ch/index.php/s/cO8or7iOe5dT2Rt/download", canopy)


def zenodo(server, record, files):
    """`files` gives each name a function that makes its content."""
    content = cache(lambda name: files[name]())

    def listing(_):
        sums = {name: f"md5:{_md5(content(name))}" for name in files}
        listed = [{"key": n, "checksum": sums[n], "size": len(content(n))} for n in files]
        return {"id": record, "files": listed}

    def download(request, name):
        if not re.fullmatch(r"urban-thresholds/\d.*", request.headers["User-Agent"]):
            return Reply(status=403)
        return content(name) if name in files else None

    server.serve(f"zenodo.org/api/records/{record}", listing)
    server.serve(f"zenodo.org/api/records/{record}/files/(.+)/content", download)


def gloutci(server, places):
    def month(stem, number):
        def values(lon, lat):
            return np.round(100 * world.utci(lon, lat, number))

        grid = Affine(1 / 120, 0, -180, 0, -1 / 120, 85)
        raster = world.geotiff("EPSG:4326", grid, (17400, 43200), "int16", -32768, places, values)
        return world.zipped({f"{stem}/readme.txt": b"UTCI", f"{stem}/utci.tif": raster})

    stems = {
        f"GloUTCI-M_YEAR_{period.year}_MONTH_{period.month:02}": period.month
        for period in pd.period_range("2021-03", "2022-02", freq="M")
    }
    zenodo(server, 8310513, {f"{s}.zip": lambda s=s: month(s, stems[s]) for s in stems})


def clcd(server, places):
    def national():
        grid = Affine(30, 0, -2629624.783, 0, -30, 5924251.560)
        codes = lambda *at: world.cover(*at, 8, 1, 3, 2, 7, 5)  # noqa: E731
        return world.geotiff(ALBERS, grid, (135079, 161378), "uint8", 0, places, codes, 512)

    zenodo(server, 12779975, {"CLCD_v01_2023_albert.tif": national})


def landsat(server, place, months=range(1, 13), gap=lambda lon, lat: False):
    """Each month has a clear Landsat 8 scene, and three that must be passed over.

    As in the genuine replies, a scene of type L2SR has no temperature (here, March's), and the
    link to the next page carries a token that names the last scene. Cloud hides June's west.
    In a `gap`, the sky is clear and the temperature is fill.
    """
    lon, lat = shapely.box(*place).centroid.coords[0]
    crs = f"EPSG:{32601 + int((lon + 180) // 6)}"  # the northern zone, in the south too
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    grid = Affine(30, 0, x // 30 * 30 - 99_015, 0, -30, y // 30 * 30 + 99_015)
    items = []
    for period in pd.period_range("2021-01", "2022-06", freq="M"):
        if period.month not in months:
            continue
        kinds = [("LC08", 5, 3, "T1"), ("LC08", 21, 95, "T1"), ("LE07", 13, 0, "T1")]
        for craft, day, cloud, tier in [*kinds, ("LC08", 28, 0, "T2")]:
            date = f"{period.year}{period.month:02}{day:02}"
            level = "L2SR" if period.month == 3 else "L2SP"
            name = f"{craft}_{level}_122033_{date}_20220901_02_{tier}"
            about = {"platform": f"landsat-{craft[3]}", "eo:cloud_cover": cloud}
            about |= {"landsat:correction": level, "datetime": f"{period}-{day:02}T02:50:16.5305Z"}
            folder = f"https://{BLOBS}/{period.year}/122/033/{name}"
            keys = [key for key in BANDS if level == "L2SP" or key != "lwir11"]
            items.append({
                "type": "Feature",
                "id": f"{craft}_{level}_122033_{date}_02_{tier}",
                "properties": about,
                "assets": {key: {"href": f"{folder}/{name}_{BANDS[key]}.TIF"} for key in keys},
            })  # fmt: skip

    def search(request):
        question = request.body
        first, last = question["datetime"].split("/")
        here = shapely.box(*question.get("bbox", place)).intersects(shapely.box(*place))
        here &= question["collections"] == ["landsat-c2-l2"]
        matching = [
            item for item in items if here and first <= item["properties"]["datetime"] <= last
        ]
        tokens = [f"next:landsat-c2-l2:{item['id']}" for item in matching]
        start = tokens.index(question["token"]) + 1 if "token" in question else 0
        end = start + min(question["limit"], 10)
        links = [{"rel": "root", "href": f"https://{STAC}/"}]
        if matching[end:]:
            link = {"rel": "next", "method": "POST", "href": f"https://{STAC}/search"}
            links.insert(0, link | {"body": question | {"token": tokens[end - 1]}})
        return {"type": "FeatureCollection", "features": matching[start:end], "links": links}

    @cache
    def band(name, month):
        def values(*at):
            if name == "QA_PIXEL":
                return np.where((month == 6) & (at[0] < lon), 22280, 21824)
            if name == "ST_B10":
                kelvin = world.surface_temperature(*at, month) + 273.15
                kelvin = np.where((month == 6) & (at[0] < lon), 250, kelvin)
                return np.where(gap(*at), 0, (kelvin - 149) / 0.00341802)
            green = world.green(*at)
            light = {"SR_B4": 0.2 - 0.15 * green, "SR_B5": 0.1 + 0.4 * green}
            return (light.get(name, 0.15 + 0.05 * world.wave(*at, 4, 11)) + 0.2) / 0.0000275

        fill = int(name == "QA_PIXEL")
        return world.geotiff(crs, grid, (7801, 7671), "uint16", fill, [place], values)

    def token(_):
        return {
            "msft:expiry": f"{datetime.now(UTC) + timedelta(minutes=45):%FT%TZ}",
            "token": TOKEN,
        }

    server.serve(f"{STAC}/search", search)
    server.serve(f"{STAC}/collections/landsat-c2-l2", {"id": "landsat-c2-l2"})
    server.serve("planetarycomputer.microsoft.com/api/sas/v1/token/landsat-c2-l2", token)

    def blob(request, month, name):
        if request.query.get("sig") != "SECRET":
            return Reply(status=409)
        return band(name, 0 if name.startswith("SR") else int(month))

    server.serve(rf"{BLOBS}/.*_\d{{4}}(\d\d)\d\d_\d{{8}}_02_T\d_(\w+)\.TIF", blob)


def worldpop(server, countries):
    """`countries` gives each code its bounds. The server sends no ranges."""

    @cache
    def national(country, age):
        west, south, east, north = np.round(np.array(countries[country]) * 120) / 120
        grid = Affine(1 / 120, 0, west, 0, -1 / 120, north)
        shape = round((north - south) * 120), round((east - west) * 120)
        people = lambda *at: (100 - age) * (1.5 + world.wave(*at, 6, 12 + (age > 14)))  # noqa: E731
        return world.geotiff(
            "EPSG:4326", grid, shape, "float32", -99999, [countries[country]], people
        )

    def answer(_, year, country, lower, age):
        if country in countries and lower == country.lower():
            return Reply(national(country, int(age)), ranges=False)

    server.serve(
        r"data.worldpop.org/GIS/AgeSex_structures/Global_2015_2030/R2025A/(\d{4})/(\w{3})/v1/1km_ua/"
        r"constrained/(\w{3})_t_(\d\d)_\1_CN_1km_R2025A_UA_v1.tif",
        answer,
    )
    names = {
        "ISO_A3_EH": ["-99" if code == "XKX" else code for code in countries],
        "ADM0_A3": ["KOS" if code == "XKX" else code for code in countries],
    }
    shapes = [shapely.box(*bounds) for bounds in countries.values()]
    natural_earth(server, "admin_0_countries", gpd.GeoDataFrame(names, geometry=shapes, crs=4326))


def natural_earth(server, theme, frame):
    content = world.zipped(world.shapefile(frame, f"ne_10m_{theme}"))
    server.serve(f"naciscdn.org/naturalearth/10m/cultural/ne_10m_{theme}.zip", content)


def globfp(server, tiles):
    """`tiles` gives each tile's bounds its buildings. Pages hold two files; downloads redirect.

    Each tile is listed between two smaller uploads of the same name, which must not be fetched.
    """
    names = [f"{n}_{-170 + n}.0_-60.0_{-169 + n}.0_-59.0_XX.zip" for n in range(3)]
    elsewhere = "ndownloader.figshare.com/files/900"
    server.serve(elsewhere, world.zipped({}))
    files = [
        {"id": 900 + n, "name": name, "download_url": f"https://{elsewhere}"}
        for n, name in enumerate(names)
    ]
    for number, (bounds, frame) in enumerate(tiles.items(), start=10):
        stem = "{}_{}_{}_{}_{}_hebeiCN_tianjinCN".format(number, *map(float, bounds))
        content = world.zipped(world.shapefile(frame, stem))
        url = f"https://ndownloader.figshare.com/files/{number}"
        whole = {"id": number, "name": f"{stem}.zip", "size": len(content), "download_url": url}
        part = whole | {"size": 100, "download_url": f"{url}/part"}
        whole["computed_md5"] = _md5(content)
        files += [part | {"id": 100 + number}, whole, part | {"id": 200 + number}]
        moved = {"Location": f"https://s3.example.org/{number}?X-Amz-Signature=SECRET"}
        server.serve(url.removeprefix("https://"), Reply(status=302, headers=moved))
        server.serve(
            f"api.figshare.com/v2/file/download/{number}", Reply(status=302, headers=moved)
        )
        server.serve(f"s3.example.org/{number}", content)
    server.serve(
        r"api.figshare.com/v2/articles/(\d+)/files",
        lambda asked, article: files[int(asked.query["offset"]) :][:2] * (article == "28890593"),
    )


def terraclimate(server, genuine=None, version="v1.1"):
    """Packed integers with latitude descending, or a subset of genuine files by variable."""

    def subset(request, variable):
        ask = request.query
        if variable != ask["var"] or variable not in ("tmax", "tmin", "ppt", "vpd", "aet"):
            return b""
        west, south, east, north = (float(ask[k]) for k in ("west", "south", "east", "north"))
        first, last = ask["time_start"][:10], min(ask["time_end"][:10], "2025-12-01")
        if genuine and variable in genuine:
            with xr.open_dataset(genuine[variable]) as whole:
                box = {"lon": slice(west, east), "lat": slice(north, south)}
                data = whole[[variable]].sel(time=slice(first, last), **box).load()
            data.attrs = {"version": whole.attrs["version"]}
            data = data.drop_encoding()
        else:
            lon = (np.arange(np.floor(west * 24), np.ceil(east * 24)) + 0.5) / 24
            lat = (np.arange(np.floor(south * 24), np.ceil(north * 24))[::-1] + 0.5) / 24
            time = pd.date_range(first, last, freq="MS")
            year, month = (part.to_numpy()[:, None, None] for part in (time.year, time.month))
            values = world.climate(variable, lon, lat[:, None], year, month)
            axes = {"time": time, "lat": lat, "lon": lon}
            data = xr.Dataset({variable: (list(axes), values)}, axes, {"version": version})
            packing = {"scale_factor": 0.01, "add_offset": -73.0, "_FillValue": -32768}
            data[variable].encoding = packing | {"dtype": "int16"}
        data.time.encoding = {"units": "days since 1900-01-01"}
        with tempfile.TemporaryDirectory() as folder:
            data.to_netcdf(path := Path(folder) / "subset.nc", format="NETCDF3_CLASSIC")
            return Reply(path.read_bytes(), headers={"ETag": None}, ranges=False)

    server.serve(r"tds-proxy.nkn.uidaho.edu/thredds/ncss/.*", b"")  # any wrong name
    name = r"agg_terraclimate_(\w+)_1950_CurrentYear_GLOBE.nc"
    server.serve(f"tds-proxy.nkn.uidaho.edu/thredds/ncss/grid/{name}", subset)


def _made_up_modis(band, cycle, year, lon, lat):
    if cycle == 2:
        return np.full(lon.shape, 32767)
    first = (np.datetime64(f"{year}-01-01") - np.datetime64("1970-01-01")).astype(int)
    return first + world.greenup_day(lon, lat, year) - 1 if band == "Greenup" else lon * 0


def ornl(server, values=_made_up_modis):
    """Ten dates a request, numbers as text, rows from the top and the corner at the bottom."""
    forward = Transformer.from_crs(4326, SINUSOIDAL, always_xy=True).transform
    back = Transformer.from_crs(SINUSOIDAL, 4326, always_xy=True).transform

    def subset(request):
        ask = request.query
        years = range(int(ask["startDate"][1:5]), min(int(ask["endDate"][1:5]), 2025) + 1)
        km = int(ask["kmLeftRight"]), int(ask["kmAboveBelow"])
        if len(years) > 10 or max(km) > 100:
            return Reply(b'"exceeds maximum subset tiles support of 10"', 400)
        if request.headers["Accept"] != "application/json":
            return b"<?xml version='1.0'?><subset/>"
        centre = forward(float(ask["longitude"]), float(ask["latitude"]))
        x, y = (
            (at // MODIS_PIXEL + np.arange(-(n := round(reach * 2)), n + 1)) * MODIS_PIXEL
            for at, reach in zip(centre, km, strict=True)
        )
        lon, lat = back(*np.meshgrid(x + MODIS_PIXEL / 2, y[::-1] + MODIS_PIXEL / 2))
        band, cycle = ask["band"].split(".Num_Modes_")
        grids = {year: values(band, int(cycle), year, lon, lat).astype(int) for year in years}
        return {
            "xllcorner": f"{x[0]:.2f}", "yllcorner": f"{y[0]:.2f}", "cellsize": MODIS_PIXEL,
            "nrows": len(y), "ncols": len(x), "scale": "Not Available",
            "subset": [
                {"modis_date": f"A{year}001", "band": ask["band"], "data": grid.ravel().tolist()}
                for year, grid in grids.items()
            ],
        }  # fmt: skip

    dates = [{"modis_date": f"A{y}001", "calendar_date": f"{y}-01-01"} for y in range(2001, 2026)]
    server.serve("modis.ornl.gov/rst/api/v1/MCD12Q2/dates", {"dates": dates})
    server.serve("modis.ornl.gov/rst/api/v1/MCD12Q2/subset", subset)


def history_of(stations):
    """isd-history.csv from rows of USAF, WBAN, lon, lat, first day and last day."""
    head = (
        '"USAF","WBAN","STATION NAME","CTRY","STATE","ICAO","LAT","LON","ELEV(M)","BEGIN","END"\n'
    )
    row = '"{0}","{1}","STATION {0}","XX","","","{3:+07.3f}","{2:+08.3f}","+0010.0","{4}","{5}"\n'
    return head + "".join(row.format(*station) for station in stations)


def gsod_rain(station, inches, rng):
    """Each day's amount and flag, in the mixes of the genuine files.

    Lishe has no gauge. Ids that end in 10 follow Cape Town, which is silent on three dry days in
    four and gives a sixth of its amounts for half a day. The rest have flag G, as in Zhejiang.
    """
    wet, draw = inches > 0, rng.random(len(inches))
    flags = np.full(len(inches), "G")
    if station == "582390":
        flags = np.where(wet, " ", "I")
    elif station.endswith("10"):
        flags[~wet & (draw < 0.75)] = "I"
        flags[wet & (draw < 0.25)] = "E"
        flags[wet & (draw < 0.1)] = " "
    return np.where(flags == " ", 99.99, inches), flags


def is_lost(days):
    """Every fourth year has only 23 days of June and of September, like Zhejiang's 2023."""
    days = pd.DatetimeIndex(days)
    return (days.year % 4 == 3) & days.month.isin([6, 9]) & (days.day > 23)


def noaa(server, history, gaps=lambda station, year: False):
    """Three-hourly ISD-Lite and quoted, padded GSOD for each station and year of a history."""
    known = {row["USAF"] + row["WBAN"]: row for row in csv.DictReader(io.StringIO(history))}

    def exists(station, year):
        row = known.get(station)
        return (
            row and row["BEGIN"][:4] <= year <= row["END"][:4] and not gaps(station[:6], int(year))
        )

    def gsod(_, year, station):
        if not exists(station, year):
            return None
        days, air, dew, wind, rain = world.weather(station[:6], int(year), 1)
        row, rng = known[station], np.random.default_rng(int(year))
        inches, flags = gsod_rain(station[:6], (rain / 25.4).round(2), rng)
        head = "STATION DATE LATITUDE LONGITUDE NAME TEMP DEWP MXSPD MAX PRCP PRCP_ATTRIBUTES"
        lines = [",".join(f'"{name}"' for name in head.split())] + [
            f'"{station}","{day}","{float(row["LAT"])}","{float(row["LON"])}",'
            f'"{row["STATION NAME"]}, XX","{t * 1.8 + 32:6.1f}","{d * 1.8 + 32:6.1f}",'
            f'"{w * 1.944:5.1f}","{t * 1.8 + 39:6.1f}","{r:5.2f}","{flag}"'
            for day, t, d, w, r, flag, lost in zip(
                days, air, dew, wind, inches, flags, is_lost(days), strict=True
            )
            if not lost
        ]
        return "\n".join([*lines, ""]).encode()

    def lite(_, year, usaf, wban):
        if not exists(usaf + wban, year):
            return None
        days, air, dew, wind, _ = world.weather(usaf, int(year), 8)
        time = pd.date_range(days[0], periods=len(air), freq="3h")
        gap = np.full(len(air), -9999)
        columns = [time.year, time.month, time.day, time.hour, 10 * air, 10 * dew, gap, gap]
        text = io.BytesIO()
        np.savetxt(
            text, np.column_stack([*columns, 7 * wind, gap, gap, gap])[~is_lost(time)], "%5d"
        )
        return gzip.compress(text.getvalue(), 1, mtime=0)

    server.serve("noaa-isd-pds.s3.amazonaws.com/isd-history.csv", history.encode())
    server.serve(r"noaa-isd-pds.s3.amazonaws.com/isd-lite/data/(\d{4})/(\w+)-(\d+)-\1.gz", lite)
    server.serve(r"noaa-gsod-pds.s3.amazonaws.com/(\d{4})/(\w{11}).csv", gsod)
    server.serve("www.ncei.noaa.gov/.*", PAGE)  # the old address


def gctb(server, polygons, ending="2000_2022", others=("Towns_2000_2022",)):
    """One archive of cities holds a shapefile for each year. The others must not be opened."""
    frame = gpd.GeoDataFrame({"id": range(len(polygons))}, geometry=list(polygons), crs=4326)
    files = world.shapefile(frame, f"Cities_{ending}/Cities_2018")
    for decoy in ("Cities_2017", "Towns_2018"):
        files |= world.shapefile(frame.set_geometry(frame.translate(0.01)), f"Other/{decoy}")
    archives = {f"Cities_{ending}.zip": lambda: world.zipped(files)}
    zenodo(server, 16418717, {f"{name}.zip": bytes for name in others} | archives)


def geoboundaries(server, units):
    path = "wmgeolab/geoBoundaries/raw/9469f09/releaseData/gbOpen/CHN/ADM2/CHN-ADM2.geojson"
    about = {"boundaryID": "CHN-ADM2-1", "boundaryYearRepresented": "2017"}
    about |= {"boundaryLicense": "PDDL", "gjDownloadURL": f"https://github.com/{path}"}
    server.serve("www.geoboundaries.org/api/current/gbOpen/CHN/ADM2/", about)
    moved = {"Location": f"https://media.githubusercontent.com/{path}"}
    server.serve(f"github.com/{path}", Reply(status=302, headers=moved))
    server.serve(f"media.githubusercontent.com/{path}", units.to_json().encode())


def around(lon, lat, degrees):
    return lon - degrees, lat - degrees, lon + degrees, lat + degrees


def heat(server, lon, lat, degrees, country, months=range(1, 13)):
    """Every source of the heat study, around one city."""
    place = around(lon, lat, degrees)
    tiles(server, [place])
    gloutci(server, [place])
    landsat(server, place, months)
    worldpop(server, {country: around(lon, lat, 1)})
    globfp(server, {around(round(lon), round(lat), 2): world.buildings(*place)})
    terraclimate(server)
