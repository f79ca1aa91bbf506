"""How much a predictor matters, whether its effect bends, how sharply, and where."""

from lib.thresholds.curve import EffectCurve, Estimate
from lib.thresholds.effects import effects_table
from lib.thresholds.fitting import break_test, effect_curve
from lib.thresholds.report import Report, examine
from lib.thresholds.verdicts import VERDICTS, BreakTest, verdict_table

__all__ = [
    "VERDICTS",
    "BreakTest",
    "EffectCurve",
    "Estimate",
    "Report",
    "break_test",
    "effect_curve",
    "effects_table",
    "examine",
    "verdict_table",
]
