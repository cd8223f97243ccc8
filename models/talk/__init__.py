"""The recipe for talk.safetensors: `listen` simulates meetings, and `fit` learns from them."""
