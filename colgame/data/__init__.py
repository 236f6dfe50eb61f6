"""Reading files, the Ratings and Table types, splitting into parties, synthetic data."""
