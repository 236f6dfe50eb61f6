"""Finite games in exact arithmetic. Nothing here knows about privacy or learning."""
