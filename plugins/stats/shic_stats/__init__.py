"""Built-in stats."""
