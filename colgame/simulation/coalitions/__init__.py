"""Measuring every coalition of several parties, on ratings or on a table of features."""
