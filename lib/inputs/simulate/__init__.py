"""Simulated data with a planted truth, against which each method can be scored."""
