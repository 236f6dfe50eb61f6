"""Privacy mechanisms, the guarantee each gives, and accounting."""
