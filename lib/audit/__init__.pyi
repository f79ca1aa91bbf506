from .answers import CALIBRATED as CALIBRATED, wilson as wilson
from .claims import CLAIMS as CLAIMS, NO_CURVE as NO_CURVE, read_numbers as read_numbers
from .obtained import (
    Inconclusive as Inconclusive,
    NotTested as NotTested,
    Obtained as Obtained,
    look_up as look_up,
)
from .pipelines import RULES as RULES, TESTS as TESTS, beside_truth as beside_truth
from .pipelines.heat import local_models as local_models, model_settings as model_settings
from .pipelines.phenology import OWN_MODEL as OWN_MODEL
from .planted import (
    PAPER_STATIONS as PAPER_STATIONS,
    TRIAL_SHAPES as TRIAL_SHAPES,
    data_sets as data_sets,
    heat_city as heat_city,
)
from .planting import NOISE as NOISE, plant as plant
from .recovery import counts as counts, marked as marked, read_truth as read_truth
from .scenarios import CELL_METRES as CELL_METRES, simulate as simulate
from .shapes import SLOPE as SLOPE
from .stations import (
    AT_STATIONS as AT_STATIONS,
    ON_MAP as ON_MAP,
    stations_needed as stations_needed,
)
