"""Import and export of stock as CSV, TSV and xlsx.

A Django app cannot import models here, so its public names are in `files`.
"""
