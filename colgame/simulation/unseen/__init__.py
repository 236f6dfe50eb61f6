"""Estimating the curves for a partner whose data is unseen, from one's own data alone."""
