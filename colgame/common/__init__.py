"""Small tools that every layer shares: errors, files, random streams, intervals."""
