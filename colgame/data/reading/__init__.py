"""The parts of the one reader behind ``read_ratings`` and ``read_table``.

Any source first becomes a ``Sheet``: named columns, delivered in batches that remember their line
numbers (``sources`` picks the format). Ratings are then found in it (``roles``, ``wide``), gathered
into arrays (``gathering``) and put in order (``canonical``).
"""
