"""What the API's resources share: base views, fields, filters, paging and JSON."""
