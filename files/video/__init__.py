"""Video files, and shots that wait on disk: start at `reading.py`."""
