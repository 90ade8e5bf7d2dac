"""The formats that keep a text whole, and list its annotations apart."""
