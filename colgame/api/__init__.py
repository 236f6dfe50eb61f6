"""The public functions, one a module. ``options`` and ``commands`` declare what they take."""
