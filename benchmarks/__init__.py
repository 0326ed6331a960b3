"""Speed and accuracy targets, each measured beside a peer in the same run."""
