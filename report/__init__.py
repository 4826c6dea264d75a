"""One result, written as text, JSON, HTML or JUnit."""
