"""The public functions, one a module, with their options typed and checked once."""
