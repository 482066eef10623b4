"""The Python interface: it checks and converts arrays and names, then calls a job."""
