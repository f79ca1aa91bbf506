from .analysis_cells import (
    check_cell_count as check_cell_count,
    check_one_city as check_one_city,
    check_response as check_response,
    from_north_west as from_north_west,
    main_district as main_district,
)
from .basemap import add_basemap as add_basemap
from .case.files import files_in as files_in
from .case.heat import EVERY_RESPONSE as EVERY_RESPONSE, Proposal as Proposal
from .proposals import laid_out as laid_out
from .read.cities import read_cities as read_cities
from .read.climate import (
    annual_climate as annual_climate,
    climate_samplers as climate_samplers,
    without_masks as without_masks,
)
from .read.footprints import read_footprints as read_footprints
from .read.known_columns import (
    TEMPERATURE_UNITS as TEMPERATURE_UNITS,
    kind_of_raster as kind_of_raster,
    response_kind as response_kind,
)
from .read.land_cover import coarseness as coarseness, read_land_cover as read_land_cover
from .read.landsat import list_scenes as list_scenes, read_composite as read_composite
from .read.modis import GreenupFiles as GreenupFiles
from .read.panel import read_panel as read_panel
from .read.place_years import read_place_years as read_place_years
from .read.population import read_density as read_density
from .read.predictor_tables import (
    read_amounts as read_amounts,
    read_cell_table as read_cell_table,
    read_city_table as read_city_table,
)
from .read.rasters import read_raster as read_raster
from .read.risk_table import MIN_CELLS as MIN_CELLS, read_indicator_table as read_indicator_table
from .read.stations import known_ids as known_ids, read_network as read_network
from .read.tables import read_table as read_table
from .read.thermal import (
    check_temperatures as check_temperatures,
    in_system as in_system,
    read_months as read_months,
    study_area as study_area,
)
from .read.vectors import read_polygons as read_polygons
