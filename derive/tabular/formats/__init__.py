"""Parsers for the formats that are neither delimited text nor workbooks."""
