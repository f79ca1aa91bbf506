"""Old names, until every notebook has moved."""

from lib.draw.plans import change_maps, places_map

__all__ = ["change_maps", "places_map"]
