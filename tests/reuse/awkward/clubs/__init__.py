"""Notes that belong to clubs. Its views have real products' habits."""
