"""Numbers that change whenever the result of a check may have, and seldom otherwise."""
