"""Training an item table under differential privacy, and using one as a prior."""
