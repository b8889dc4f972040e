"""What we ask models, and how their answers are read. Only `api` imports anthropic."""
