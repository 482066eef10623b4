"""Each job, assembled once and with its networks bound. The nodes, the command and Python only translate."""
