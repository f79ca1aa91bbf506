from .breakpoints import (
    draw_segments as draw_segments,
    mark_sources as mark_sources,
    rule_in_words as rule_in_words,
    segments_legend as segments_legend,
)
from .choices import choices_figure as choices_figure
from .diagram import flow_chart as flow_chart
from .importance import importance_bars as importance_bars, rank_panels as rank_panels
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
    lettered as lettered,
    panels as panels,
)
