"""One writer for each output format. Writers hold layout only: what a document says is in its tree."""
