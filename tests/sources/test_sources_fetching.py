"""Downloads against a server that stalls, lies and breaks off."""

import hashlib
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
import rasterio
import requests
from affine import Affine

from lib.errors import InputError
from lib.inputs.case.files import Download
from lib.inputs.fetch import progress, web
from lib.inputs.fetch.cache import Cache
from lib.inputs.fetch.download import fetch
from tests.sources.server import PAGE, Reply, Server

URL = "https://data.example.org/set/a.zip"
CONTENT = b"PK" + np.random.default_rng(0).bytes(600_000)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def told():
    return []


@pytest.fixture
def cache(server, tmp_path, told):
    server.serve("data.example.org/set/a.zip", CONTENT)
    return Cache(tmp_path / "files", web.Web(told.append))


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(web, "BACKOFF", 1)
    monkeypatch.setattr(web.time, "sleep", (asked := []).append)
    return asked


def test_a_download_killed_halfway_is_resumed(server, cache):
    server.fail("a.zip", stop_after=300_000, hang=True)
    script = (
        "import sys; from pathlib import Path; from lib.inputs.fetch.cache import Cache; "
        "from lib.inputs.fetch.web import Web; "
        f"Cache(Path(sys.argv[1]), Web()).file({URL!r}, 'a.zip', 'zip')"
    )
    part = cache.folder / ".a.zip.part"
    with subprocess.Popen([sys.executable, "-c", script, cache.folder]) as process:
        while process.poll() is None and not (part.exists() and part.stat().st_size > 250_000):
            time.sleep(0.02)
        process.kill()
    assert not (cache.folder / "a.zip").exists()
    held = part.stat().st_size

    assert cache.file(URL, "a.zip", "zip").read_bytes() == CONTENT
    assert server.log[-1].sent == len(CONTENT) - held < 350_000
    assert cache.origins == [{"url": URL, "sha256": SHA256}] and not part.exists()


def test_a_line_that_keeps_breaking_still_gets_there(server, cache, told, monkeypatch):
    monkeypatch.setattr(progress, "PROGRESS_SECONDS", -1)
    server.fail("a.zip", times=99, stop_after=70_000)
    assert cache.file(URL, "a.zip", "zip").read_bytes() == CONTENT
    assert len(server.log) > web.ATTEMPTS and "a.zip: 600 kB of 600 kB" in told


@pytest.mark.parametrize(
    "first",
    [
        {"body": b"PK" + bytes(600_000)},  # the file changes between the attempts
        {"body": b"PK" + bytes(900_000), "stop_after": 800_000},
        {"body": b"PK" + bytes(600_000), "headers": {"ETag": None}},
    ],
)
def test_halves_of_two_files_are_never_joined(server, cache, first):
    server.fail("a.zip", **{"stop_after": 200_000} | first)
    assert cache.file(URL, "a.zip", "zip").read_bytes() == CONTENT


def test_a_server_without_ranges_starts_again(server, cache):
    server.serve("data.example.org/set/a.zip", Reply(CONTENT, ranges=False))
    server.fail("a.zip", stop_after=200_000)
    assert cache.file(URL, "a.zip", "zip").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("body", "content"), [(PAGE, "a web page"), (b"", "nothing"), (b"version 1", "something else")]
)
def test_status_200_with_the_wrong_body_is_refused_and_not_cached(server, cache, body, content):
    server.fail("a.zip", body=body)
    with pytest.raises(InputError, match=f"a.zip answered with {content} where zip"):
        cache.file(URL, "a.zip", "zip")
    assert cache.file(URL, "a.zip", "zip").read_bytes() == CONTENT


def test_a_wrong_checksum_is_refused(cache):
    with pytest.raises(InputError, match="MD5"):
        cache.file(URL, "a.zip", "zip", checksum="md5:" + "0" * 32)
    assert not (cache.folder / "a.zip").exists()


def test_waits_double_until_it_gives_up(server, cache, waits):
    server.fail("a.zip", times=99, status=503)
    with pytest.raises(InputError, match="status 503"):
        cache.file(URL, "a.zip", "zip")
    assert waits == [1, 2, 4, 8, 16] and len(server.log) == 6


def test_a_dropped_connection_is_tried_again_and_each_wait_is_told(server, cache, told, waits):
    server.fail("a.zip", times=2, stop_after=-1)
    server.fail("a.zip", after=2, status=503, headers={"Retry-After": "soon"})
    assert cache.file(URL, "a.zip", "zip").read_bytes() == CONTENT
    assert told == [
        "data.example.org: a broken reply; waiting 1 s",
        "data.example.org: a broken reply; waiting 2 s",
        "data.example.org: status 503; waiting 4 s",
    ]


def test_the_time_left_counts_every_file_and_only_new_bytes(monkeypatch, told):
    tally = progress.Progress(told.append, "Set", 3.2e9, _began=0, _told=0)
    monkeypatch.setattr(progress.time, "monotonic", lambda: 1)
    tally.advance("resumed", 150_000_000, 20_000_000)
    monkeypatch.setattr(progress.time, "monotonic", lambda: 100)
    tally.advance("new", 50_000_000, 20_000_000)
    assert told == ["Set: 200 MB of 3.2 GB, about 2 h 05 min left"]  # 3 GB at 0.4 MB/s


def test_a_bad_request_is_explained_unless_it_is_signed(server, cache):
    server.fail("a.zip", times=2, status=400, body=b"<p>Time range does not intersect.</p>")
    with pytest.raises(InputError, match=r"400 \(Time range does not intersect\)\.$"):
        cache.online.send(URL)
    with pytest.raises(InputError, match=r"400\.$"):
        cache.online.send(f"{URL}?sig=SECRET")


def test_an_impatient_connection_tries_once(server, cache):
    server.fail("a.zip", status=503)
    with pytest.raises(InputError, match="status 503"):
        web.Web(patient=False).sample(URL, "zip")
    assert len(server.log) == 1


def test_rate_limits_are_honoured(server, cache, waits):
    server.fail("a.zip", status=429, headers={"Retry-After": 42})
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": time.time() + 600}
    server.fail("a.zip", after=1, headers=spent)
    cache.file(URL, "a.zip", "zip")
    assert waits == [42]
    cache.file(URL, "b.zip", "zip")
    assert waits == [42, pytest.approx(600, abs=60)]

    server.fail("a.zip", status=429, headers={"Retry-After": 7200})
    with pytest.raises(InputError, match="pause of 120 minutes"):
        cache.file(URL, "c.zip", "zip")


@pytest.mark.parametrize("stop_after", [-1, 100])  # before the headers, and in the body
def test_silence_times_out(server, cache, monkeypatch, stop_after):
    monkeypatch.setattr(web, "TIMEOUT", 0.1)
    monkeypatch.setattr(web, "ATTEMPTS", 2)
    server.fail("a.zip", times=99, stop_after=stop_after, hang=True, ranges=False)
    with pytest.raises(InputError, match="no answer in time"):
        cache.file(URL, "a.zip", "zip")


VALUES = np.arange(1, 1 + 700**2, dtype="int32").reshape(700, 700)
WINDOW = "https://data.example.org/a.tif", "a.tif", (0, 0, 0.7, 0.7)


def _uncompressed(values=VALUES):
    """A GeoTIFF in which nothing would show a lost or foreign byte."""
    with rasterio.MemoryFile() as file:
        grid = Affine(0.001, 0, 0, 0, -0.001, 0.7)
        with file.open("GTiff", 700, 700, 1, "EPSG:4326", grid, "int32", nodata=-1) as raster:
            raster.scales, raster.offsets = [0.5], [3]
            raster.write(values, 1)
        return file.read()


@pytest.mark.parametrize(
    ("after", "fault"),
    [
        (1, {"stop_after": 5000}),
        (3, {"stop_after": 5000}),
        (3, {"stop_after": 5000, "hang": True}),
        (1, {"status": 500}),
        (3, {"status": 500}),
        (3, {"status": 404}),
        (3, {"body": PAGE, "ranges": False}),
        (3, {"body": _uncompressed(VALUES[::-1])}),  # another file of the same size
    ],
)
def test_an_uncompressed_window_never_holds_a_gap(server, cache, monkeypatch, fault, after):
    monkeypatch.setattr(web, "TIMEOUT", 1)
    server.serve("data.example.org/a.tif", _uncompressed())
    server.fail("a.tif", after=after, **fault)
    with rasterio.open(cache.window(*WINDOW)) as raster:
        assert (raster.read(1) == VALUES).all()
        assert (raster.nodata, raster.scales, raster.offsets) == (-1, (0.5,), (3,))
    assert len(server.log) > after + 1


@pytest.mark.parametrize(
    ("fault", "cause"), [({"status": 503}, "status 503"), ({"status": 404}, "has gone")]
)
def test_a_window_that_fails_halfway_gives_the_cause_and_is_not_kept(server, cache, fault, cause):
    server.serve("data.example.org/a.tif", _uncompressed())
    server.fail("a.tif", after=3, times=web.ATTEMPTS, **fault)
    with pytest.raises(InputError, match=cause):
        cache.window(*WINDOW)
    assert len(server.log) == 3 + web.ATTEMPTS
    with rasterio.open(cache.window(*WINDOW)) as raster:
        assert (raster.read(1) == VALUES).all()


def test_a_geotiff_that_is_cut_short_on_its_server_is_refused(server, cache):
    server.serve("data.example.org/a.tif", _uncompressed()[:1_000_000])
    with pytest.raises(InputError, match=r"a\.tif cannot be read"):
        cache.window(*WINDOW)


def test_ctrl_c_during_a_window_stops_it(server, cache, monkeypatch):
    def interrupt(seconds):
        raise KeyboardInterrupt

    monkeypatch.setattr(web.time, "sleep", interrupt)
    server.serve("data.example.org/a.tif", _uncompressed())
    server.fail("a.tif", after=3, status=503)
    with pytest.raises(KeyboardInterrupt):
        cache.window(*WINDOW)
    assert len(server.log) == 4 and not list(cache.folder.rglob("*.tif"))


def test_a_window_goes_through_the_systems_proxy(server, cache, monkeypatch):
    """On Windows and macOS, Python finds a proxy that is in no environment variable."""
    with closing(Server()) as proxy:
        for name in server.environment():
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(requests.utils, "getproxies", lambda: {"http": proxy.url})
        monkeypatch.setattr(requests.utils, "proxy_bypass", lambda host: False)
        proxy.stands_for = server.url  # which itself has no such file
        proxy.serve("a.tif", _uncompressed())
        with rasterio.open(cache.window(f"{server.url}/a.tif", *WINDOW[1:])) as raster:
            assert (raster.read(1) == VALUES).all()
    assert not server.log


def test_pinned_downloads_retry_resume_and_tell(server, cache, told):
    pinned = Download(url="https://data.example.org/set/", files={"a.zip": SHA256})
    server.fail("a.zip", status=502)
    server.fail("a.zip", after=1, stop_after=200_000)
    for _ in range(2):
        fetch(pinned, tell=told.append)
    assert (pinned.folder / "a.zip").read_bytes() == CONTENT
    assert len(server.log) == 3 and "Range" in server.log[-1].headers
    assert told[0] == "downloading 1 of 1: a.zip"

    with pytest.raises(InputError, match="SHA-256"):
        fetch(Download(url=pinned.url, files={"a.zip": "0" * 64}))


def test_the_longest_start_reroutes(monkeypatch):
    pairs = "https://=https://proxy.test/ https://zenodo.org/api=https://copy.test/z"
    monkeypatch.setenv(web.ADDRESSES_VARIABLE, pairs)
    assert web.routed("https://zenodo.org/api/records/1") == "https://copy.test/z/records/1"
    assert web.routed("https://a.org/b?c=d") == "https://proxy.test/a.org/b?c=d"
    monkeypatch.setenv(web.ADDRESSES_VARIABLE, "zenodo.org")
    with pytest.raises(InputError, match="pairs"):
        web.routed("https://a.org")


def test_a_request_that_is_not_rerouted_ends_at_the_loopback_server(server, cache, monkeypatch):
    monkeypatch.delenv(web.ADDRESSES_VARIABLE)
    with pytest.raises(InputError, match="no connection"):
        cache.file("https://nowhere.invalid/a.zip", "a.zip", "zip")
    assert set(server.escaped) == {"nowhere.invalid:443"}
    server.escaped.clear()


def test_passwords_and_signatures_are_not_shown():
    assert web.shown("https://me:pw@a.org/b.tif?se=1&sig=x") == "https://a.org/b.tif"
    assert web.shown("https://a.org/subset?band=x") == "https://a.org/subset?band=x"
