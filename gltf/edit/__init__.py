"""Edits a file's JSON in place, so that whatever is not named stays, and writes it out."""
