"""Reading and writing images and depth files."""
