from .curve import EffectCurve as EffectCurve
from .effects import effects_table as effects_table
from .estimates import Estimate as Estimate
from .fitting import break_test as break_test, effect_curve as effect_curve
from .freeing import range_when_freed as range_when_freed, set_free as set_free
from .local import LocalSlopes as LocalSlopes
from .methods import methods_paragraph as methods_paragraph
from .model import MixedModel as MixedModel
from .places import spacing as spacing
from .pooling.cities import cities_table as cities_table, city_curves as city_curves
from .pooling.curves import covered_range as covered_range, pooled_curve as pooled_curve
from .pooling.means import (
    areas_of as areas_of,
    pooled_slope as pooled_slope,
    random_effects as random_effects,
    slopes_of as slopes_of,
)
from .pooling.thresholds import common_threshold as common_threshold
from .report import Report as Report, examine as examine
from .rules.crossings import (
    CrossingRule as CrossingRule,
    Dependence as Dependence,
    bootstrap_summary as bootstrap_summary,
    dependence_plots as dependence_plots,
    why_no_curve as why_no_curve,
    zero_crossings as zero_crossings,
)
from .rules.segmented import (
    Search as Search,
    Segmented as Segmented,
    segmented_fit as segmented_fit,
    tile_bootstrap as tile_bootstrap,
)
from .rules.turning_points import (
    hinge_fits as hinge_fits,
    interaction_strengths as interaction_strengths,
    label_shap as label_shap,
    sampled_cells as sampled_cells,
    turning_points as turning_points,
)
from .scenarios import Scenario as Scenario, scenario as scenario
from .stations import station_effect as station_effect
from .support import why_unsupported as why_unsupported
from .verdicts import (
    BENT as BENT,
    SHARP as SHARP,
    VERDICTS as VERDICTS,
    BreakTest as BreakTest,
    verdict_table as verdict_table,
)
from .yearly import (
    city_years as city_years,
    departures as departures,
    yearly_slopes as yearly_slopes,
)
