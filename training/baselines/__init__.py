"""The usual algorithms for games with hidden information, in plain PyTorch.

Each is a learner written from public names only, so a copy of its file runs as your own.
"""
