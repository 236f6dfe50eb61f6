"""Metrics, choosing on validation rows, and the runner with its checkpoints."""
