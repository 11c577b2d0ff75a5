"""Barcodes: what a scanned code stands for, reading one from a camera, and printing labels."""
