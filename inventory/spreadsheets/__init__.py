"""Import and export of stock as CSV, TSV and xlsx.

A Django app, so its public names are in `files` (importing and exporting) and `uploads` (the
same for the admin, in the background), which may import models.
"""
