"""Rasters, grids, coordinate systems, zonal means and interpolation."""
