"""The browser interface: a local web app over the public API."""
