"""From a case file to arrays and frames."""
