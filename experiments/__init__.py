"""One script for each figure in the docs. Run one with ``python -m experiments.NAME``."""
