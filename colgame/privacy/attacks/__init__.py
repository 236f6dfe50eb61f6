"""Attacks on a release, which show what a partner could learn from it."""
