"""What keep and revert write. The same code previews a decision and builds its commits."""
