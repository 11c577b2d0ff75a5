"""An import made in the admin: its forms, its steps, and running them in a worker."""
