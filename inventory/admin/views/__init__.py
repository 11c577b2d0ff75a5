"""The pages that are not one model's list or form: reports, import and export."""
