"""Games among more than two parties: who groups with whom, who pays, and how privately."""
