"""Pictures of curves and games. Each kind has a function that draws and one for its numbers."""
