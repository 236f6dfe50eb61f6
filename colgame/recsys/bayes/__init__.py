"""Bayesian matrix factorization: the strong learner."""
