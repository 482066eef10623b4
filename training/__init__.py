"""Training the merge network: `depth-boost train`."""
