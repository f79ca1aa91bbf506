from .cities import (
    Panel as Panel,
    city_cells as city_cells,
    join_cities as join_cities,
    lonlat_in_metres as lonlat_in_metres,
)
from .coordinates import WGS84 as WGS84, transform_xy as transform_xy, utm_crs as utm_crs
from .districts import (
    as_districts as as_districts,
    clipped_cells as clipped_cells,
    district_of as district_of,
    districts_from_cells as districts_from_cells,
    masked as masked,
    surface_grid as surface_grid,
)
from .grids import (
    centres as centres,
    pixel_cells as pixel_cells,
    square_cells as square_cells,
    tile_labels as tile_labels,
)
from .interpolation import (
    corrected_idw as corrected_idw,
    idw as idw,
    idw_table as idw_table,
    places as places,
)
from .raster import blank_raster as blank_raster, in_metres as in_metres, pixel_size as pixel_size
from .zonal import zonal_mean as zonal_mean, zonal_means as zonal_means
