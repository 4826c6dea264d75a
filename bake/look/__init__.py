"""A scene's light and view transform for the web, with the pages and the module that show them."""
