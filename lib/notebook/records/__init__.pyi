from .audit import (
    Arithmetic as Arithmetic,
    Calibration as Calibration,
    RuleTrial as RuleTrial,
    Scorecard as Scorecard,
)
from .change import BackTest as BackTest
from .effects import (
    CityEffects as CityEffects,
    EffectsData as EffectsData,
    SharedShape as SharedShape,
)
from .facts import fact as fact, fact_names as fact_names, facts_of as facts_of
from .heat import (
    HeatBreakpoints as HeatBreakpoints,
    HeatCells as HeatCells,
    HeatEffects as HeatEffects,
    HeatImportance as HeatImportance,
    HeatInteractions as HeatInteractions,
    HeatModels as HeatModels,
    HeatPlanning as HeatPlanning,
    HeatVariables as HeatVariables,
)
from .phenology import (
    PhenologyData as PhenologyData,
    PhenologyGreenup as PhenologyGreenup,
    PhenologyModels as PhenologyModels,
    PhenologyRobustness as PhenologyRobustness,
    PhenologyScopes as PhenologyScopes,
    PhenologySensitivity as PhenologySensitivity,
    PhenologyThresholds as PhenologyThresholds,
    PhenologyTrends as PhenologyTrends,
)
from .risk import (
    Classifiers as Classifiers,
    Drivers as Drivers,
    Fishnet as Fishnet,
    HazardSurfaces as HazardSurfaces,
    Indices as Indices,
    RiskEffects as RiskEffects,
    StudyArea as StudyArea,
)
