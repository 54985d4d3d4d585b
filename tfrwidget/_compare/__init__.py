"""How two sets of records differ. docs/comparing.md has the method."""
