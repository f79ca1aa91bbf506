"""Basemaps from a loopback tile server, live and dead."""

import io

import matplotlib.pyplot as plt
import pytest
from PIL import Image

from lib.inputs.basemap import add_basemap
from tests.sources.server import PAGE, Reply

VIEWS = {"EPSG:32650": (510e3, 525e3, 4325e3, 4340e3), "EPSG:4326": (85, 130, 18, 48)}


@pytest.fixture
def axis():
    figure, axis = plt.subplots()
    yield axis
    plt.close(figure)


@pytest.fixture
def tiles(server):
    Image.new("RGB", (256, 256), (200, 30, 60)).save(png := io.BytesIO(), "PNG")
    server.serve(r"(?:tiles|tile.openstreetmap.org)/\d+/\d+/\d+.png", png.getvalue())
    return server.url + "/tiles/{z}/{x}/{y}.png"


@pytest.mark.parametrize("crs", VIEWS)
def test_tiles_are_drawn_with_credit_and_kept(server, axis, tiles, crs):
    axis.axis(VIEWS[crs])
    assert add_basemap(axis, crs, tiles) == "" and axis.axis() == VIEWS[crs]
    picture = axis.images[0].get_array()
    assert tuple(picture[len(picture) // 2, picture.shape[1] // 2, :3]) == (200, 30, 60)
    assert axis.texts[0].get_text() == "Tiles: 127.0.0.1"
    assert server.log[0].headers["user-agent"] == "urban-thresholds"
    server.log.clear()
    assert add_basemap(axis, crs, tiles) == "" and not server.log


def test_a_named_provider_has_its_own_credit(server, axis, tiles):
    axis.axis(VIEWS["EPSG:32650"])
    assert add_basemap(axis, "EPSG:32650", "OpenStreetMap.Mapnik") == ""
    assert "OpenStreetMap contributors" in axis.texts[0].get_text()
    assert server.asked("tile.openstreetmap.org")


@pytest.mark.parametrize(
    "reply", [Reply(stop_after=-1, hang=True), Reply(status=503), Reply(status=404), Reply(PAGE)]
)
def test_a_dead_server_is_given_up_at_the_first_tile(server, axis, tiles, reply):
    server.serve("tiles/.*", reply)
    axis.axis(VIEWS["EPSG:32650"])
    assert "could not be fetched" in add_basemap(axis, "EPSG:32650", tiles, timeout=0.2)
    assert not axis.images and axis.axis() == VIEWS["EPSG:32650"]
    assert len({request.path for request in server.log}) == 1 and len(server.log) <= 3
