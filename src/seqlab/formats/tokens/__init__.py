"""The formats that list tokens with their labels."""
