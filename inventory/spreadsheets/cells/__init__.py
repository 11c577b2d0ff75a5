"""One cell's text, number or date, as people write it."""
