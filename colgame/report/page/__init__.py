"""report.html: one file, for a reader who was not there when the plan was made."""
