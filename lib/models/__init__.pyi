from . import grouped as grouped
from .banded import (
    bisquare as bisquare,
    check_bandwidth as check_bandwidth,
    global_xgboost as global_xgboost,
    local_xgboost as local_xgboost,
    random_forest as random_forest,
    screened_design as screened_design,
    thinned as thinned,
)
from .boosting import (
    booster_settings as booster_settings,
    fit_booster as fit_booster,
    predict as predict,
)
from .classifiers import (
    ModelSettings as ModelSettings,
    classification_scores as classification_scores,
    fit_classifier as fit_classifier,
    high_probability as high_probability,
    refuse_one_class as refuse_one_class,
    stratified_holdout as stratified_holdout,
)
from .explain import tree_shap as tree_shap
from .folds import (
    Fold as Fold,
    band_folds as band_folds,
    group_folds as group_folds,
    random_holdout as random_holdout,
    regression_scores as regression_scores,
)
from .importance import (
    leading as leading,
    rank_intervals as rank_intervals,
    ranked as ranked,
    refitted_importance as refitted_importance,
    unsplit as unsplit,
)
from .screening import held_fixed as held_fixed, screen as screen, twins as twins, vif as vif
