"""Import and export of stock as CSV, TSV and xlsx."""
