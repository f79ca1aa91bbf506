"""Readers: from the files that a case names to arrays and frames.

A pixel is found by `rasters` or `netcdf`, and dated by `series`. `pixel_values.physical` masks it,
unpacks it and converts its unit. A table's cell is found by `tables` and parsed by `typed_values`.
Both then meet `lib.checks.check`. The other modules read one kind of input by these steps.
"""
