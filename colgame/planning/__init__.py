"""What needs both measurement and game: the plan and the comparison of methods."""
