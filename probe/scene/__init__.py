"""A scene's objects as plain data: who they are, how they stand, and what modifiers do."""
