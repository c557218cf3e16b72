"""HTML pages and fragments, from the Jinja templates in templates/html."""
