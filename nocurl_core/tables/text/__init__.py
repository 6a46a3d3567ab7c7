"""Delimited text: its dialect, where its table lies, and its blocks of rows."""
