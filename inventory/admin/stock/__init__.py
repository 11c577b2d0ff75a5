"""The forms that move, count, block, reserve and order stock, a line for each item."""
