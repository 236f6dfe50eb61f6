"""EASE, the default learner for events, and how it reads a noisy release."""
