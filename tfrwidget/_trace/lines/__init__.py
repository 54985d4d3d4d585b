"""One call of a user's function, a statement and an expression at a time."""
