"""The one reader behind logs, ratings, tables, catalogues and item maps.

1. ``sources``: a library parses the source into a ``Sheet``, whose batches remember their lines.
2. ``baskets`` or ``wide``: a sheet with several items in a row gets a row for each.
3. ``roles``: the columns are chosen, by the table in ``names`` and by how their values behave.
4. ``events`` or ``ratings``: the rows that count become arrays, which ``canonical`` sorts.
"""
