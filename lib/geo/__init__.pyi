from .cities import (
    Panel as Panel,
    join_cities as join_cities,
    local_crs as local_crs,
    lonlat_in_metres as lonlat_in_metres,
)
from .coordinates import WGS84 as WGS84, transform_xy as transform_xy, utm_crs as utm_crs
from .districts import as_districts as as_districts, district_of as district_of, masked as masked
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
from .raster import (
    Raster as Raster,
    blank_raster as blank_raster,
    in_metres as in_metres,
    pixel_size as pixel_size,
)
from .zonal import zonal_mean as zonal_mean, zonal_means as zonal_means
