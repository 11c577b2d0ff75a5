"""Pieces that pages are made of: figures, charts, pickers and text boxes."""
