"""Alone against together on ratings: protocols, the unseen partner, the gains of coalitions."""
