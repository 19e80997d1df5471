"""What the network reads: sources, scaling and reduction."""
