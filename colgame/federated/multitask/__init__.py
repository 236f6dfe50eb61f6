"""MOCHA and Kapuccino: one model a party, tied by a learned relationship between them."""
