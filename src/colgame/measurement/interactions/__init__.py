"""Measuring OptInter and its rivals on a table, and what a partner's columns add."""
