"""Files as bytes, text and rows, whatever their format."""
