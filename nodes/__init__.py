"""The ComfyUI nodes. Only `host` imports ComfyUI."""
