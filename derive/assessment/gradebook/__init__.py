"""A term's marks, joined from several class directories."""
