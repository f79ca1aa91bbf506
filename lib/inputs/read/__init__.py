"""Readers: files in, arrays and frames out. Bad input raises `InputError`."""
