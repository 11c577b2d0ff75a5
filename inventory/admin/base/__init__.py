"""What the model admins and pages build on: lists, filters, writing and deleting."""
