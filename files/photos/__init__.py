"""Pictures, their colour and their tags: start at `images.py` to read one, and at `writing.py` to write one."""
