"""Terminal output, plots and the HTML page."""
