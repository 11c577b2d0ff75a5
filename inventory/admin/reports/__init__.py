"""The reports of `inventory.reports`, as pages, downloads and printed documents."""
