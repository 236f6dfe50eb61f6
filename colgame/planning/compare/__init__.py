"""Pooling ratings against the vertical methods, on the same rows."""
