"""The planner's brief: one page with its style, scripts and map inside it."""

import json
from typing import Any

import jinja2
import shapely

from lib.geo.coordinates import WGS84
from lib.project import BRIEF, stored_rows
from lib.prose import TEMPLATES


def _shapes(shapes: Any) -> list[Any]:
    """Polygons as GeoJSON, to a tenth of a metre and without detail that no map of them shows."""
    plain = shapes.simplify(shapes.area**0.5 / 200).to_crs(WGS84)
    rounded = shapely.transform(plain.values, lambda xy: xy.round(6))
    return [json.loads(text) for text in shapely.to_geojson(rounded)]


def brief_html(**content: Any) -> str:
    """The filled template. Every slot is escaped, so users' names stay text."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(BRIEF), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters |= TEMPLATES.filters | {"shapes": _shapes}
    pages.globals |= {
        "source": lambda name: (BRIEF / name).read_text(encoding="utf-8"),
        "rows": stored_rows,
    }
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return pages.get_template("brief.html").render(content)
