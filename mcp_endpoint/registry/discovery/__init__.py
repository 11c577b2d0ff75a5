"""What `endpoint.api` needs: it finds a project's views, names them, and searches them."""
