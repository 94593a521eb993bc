"""What the verdicts say about each rule, and how far that can be trusted."""
