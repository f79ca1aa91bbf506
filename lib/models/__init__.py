"""Folds, screening, tree models and their SHAP values."""
