"""Who looks at whom, and how the talk goes."""
