"""Lists of token ids: their text, their documents, and their labels."""
