"""The risk study's codes in words, for figures, tables and sentences."""

HAZARD_NAMES = {
    "HotDays35": "Hot days",
    "R50mm": "Heavy-rain days",
    "DrySpell": "Dry spells",
    "RH": "Humidity",
    "Wind10": "Windy days",
}
HAZARD_UNITS = dict.fromkeys(HAZARD_NAMES, "days a year") | {"DrySpell": "days", "RH": "%"}
SHARE_NAMES = {"BuiltPct": "Built-up", "GreenPct": "Green", "WaterPct": "Water"}
COVER_NAMES = {code: f"{name} cover (%)" for code, name in SHARE_NAMES.items()}
# The same shares on the models' scale, on which more always means more risk.
SCALE_NAMES = {
    "BuiltPct": "Built-up share",
    "GreenPct": "Green insufficiency",
    "WaterPct": "Water insufficiency",
}
INDEX_NAMES = {name: name.capitalize() for name in ("hazard", "sensitivity", "risk", "true hazard")}
