"""Two real sites, each on its own machine: cards, envelopes, the ledger, agreeing."""
