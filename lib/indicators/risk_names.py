"""The risk study's codes in words, for figures, tables and sentences."""

HAZARD_NAMES = {
    "HotDays35": "Hot days",
    "R50mm": "Heavy-rain days",
    "DrySpell": "Dry spells",
    "RH": "Humidity",
    "Wind10": "Windy days",
}
HAZARD_UNITS = dict.fromkeys(HAZARD_NAMES, "days a year") | {"DrySpell": "days", "RH": "%"}
HAZARD_LABELS = {code: f"{name} ({HAZARD_UNITS[code]})" for code, name in HAZARD_NAMES.items()}
SHARE_NAMES = {"BuiltPct": "Built-up", "GreenPct": "Green", "WaterPct": "Water"}
SHARES = list(SHARE_NAMES)
COVER_NAMES = {code: f"{name} cover (%)" for code, name in SHARE_NAMES.items()}
# The same shares on the models' scale, on which more always means more risk.
SCALE_NAMES = {
    "BuiltPct": "Built-up share",
    "GreenPct": "Green insufficiency",
    "WaterPct": "Water insufficiency",
}
INDEX_NAMES = {name: name.capitalize() for name in ("hazard", "sensitivity", "risk", "true hazard")}
NAMES = HAZARD_NAMES | SCALE_NAMES | INDEX_NAMES
PAIR_NAMES = {
    "BuiltPct × GreenPct": "Built-up and green",
    "BuiltPct × WaterPct": "Built-up and water",
    "GreenPct × WaterPct": "Green and water",
}
