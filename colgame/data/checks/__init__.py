"""Checks on the data, which come before any verdict. Each gives ``Finding``s."""
