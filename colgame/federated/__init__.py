"""Vertical federated learning, feature-interaction models and multi-task learning."""
