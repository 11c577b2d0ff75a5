from inventory.esa.api._views import PostView, SearchView

__all__ = ["PostView", "SearchView"]
