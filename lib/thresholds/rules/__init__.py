"""The papers' three rules for reading a threshold off SHAP values."""
