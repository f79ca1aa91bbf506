"""Predictors and indices computed from layers and weather records."""
