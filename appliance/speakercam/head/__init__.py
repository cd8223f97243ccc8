"""The pan-tilt head: where it looks, how it gets there, and what its moves cost."""
