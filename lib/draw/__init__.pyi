from .canvas import Canvas as Canvas, colour_bar as colour_bar, districts_of as districts_of
from .choices import choices_figure as choices_figure
from .cities import (
    FEW_CITIES as FEW_CITIES,
    city_panels as city_panels,
    city_rows as city_rows,
    histograms as histograms,
    mark_zones as mark_zones,
    ridges as ridges,
    usual_range as usual_range,
)
from .city_maps import city_canvases as city_canvases
from .dependence import (
    mark_break as mark_break,
    mark_thresholds as mark_thresholds,
    shap_dependence as shap_dependence,
)
from .diagram import flow_chart as flow_chart
from .effects import effect as effect, shape_in_words as shape_in_words, view_bulk as view_bulk
from .forest import (
    forest_height as forest_height,
    forest_limits as forest_limits,
    forest_plot as forest_plot,
    name_rows as name_rows,
    pooled_effect as pooled_effect,
)
from .importance import rank_panels as rank_panels
from .maps import (
    HALO as HALO,
    finish_map as finish_map,
    locator_maps as locator_maps,
    map_holes as map_holes,
    map_land as map_land,
    map_outlines as map_outlines,
    map_shapes as map_shapes,
    name_districts as name_districts,
    name_points as name_points,
)
from .style import (
    BLACK as BLACK,
    BLUE as BLUE,
    DIVERGING as DIVERGING,
    GREEN as GREEN,
    GREY as GREY,
    HEAT as HEAT,
    ORANGE as ORANGE,
    PALE as PALE,
    PALETTE as PALETTE,
    PURPLE as PURPLE,
    RED as RED,
    SKY as SKY,
    WIDTH as WIDTH,
    YELLOW as YELLOW,
    label_panels as label_panels,
    legend as legend,
    lettered as lettered,
    panels as panels,
    share_grid as share_grid,
)
