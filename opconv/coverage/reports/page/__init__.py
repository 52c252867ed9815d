"""The parts of the report for a browser: its template, style, scripts, words and data."""
