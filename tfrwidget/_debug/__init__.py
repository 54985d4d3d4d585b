"""Parse specs and error messages, held against the data."""
