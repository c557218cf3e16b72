"""PDFs from the HTML and CSS templates."""
