"""What an open Blender remembers between commands."""
