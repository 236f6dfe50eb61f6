"""Measuring vertical federated learning: from tables or ratings to standings and curves."""
