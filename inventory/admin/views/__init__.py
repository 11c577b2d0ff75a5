"""The pages that are not one model's list or form: stock forms, reports, import and export."""
