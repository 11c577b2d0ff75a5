"""The pages that are not one model's list or form: search, import and export."""
