"""Vertical federated learning: two parties hold different facts about partly the same users.

The active party A holds the labels and features xA; the passive party B, "the partner", holds xB.
A user whom both know is aligned. Each party's bottom network turns its features into an embedding,
hA or hB, and A's top network turns those into a logit.

What reads, splits and summarises loads no torch; ``federation`` and all that rests on it do.
"""
