"""The sentences and tables about a game, which the terminal, notebooks and the page share."""
