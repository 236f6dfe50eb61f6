"""Measuring parties whose data differ: alone, pooled, and with related models."""
