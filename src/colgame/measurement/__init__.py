"""Alone-versus-together runs: protocols, tuning, self-division, executors, checkpoints."""
