"""What the analysis has to say about a file."""
