"""The sidebar and what it remembers between draws."""
