"""Records on their way out: writing and export."""
