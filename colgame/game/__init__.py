"""Utilities, equilibria, uncertainty, contracts and coalitions. Knows no learner."""
