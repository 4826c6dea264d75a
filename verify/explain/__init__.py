"""From faults to findings that name their cause."""
