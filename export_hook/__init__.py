"""What the add-on does inside the stock exporter."""
