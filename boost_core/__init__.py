"""Tensors in, tensors out: no files, no downloads, no host."""
