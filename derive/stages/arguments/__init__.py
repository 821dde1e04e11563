"""One small rule for each kind of maximum."""
