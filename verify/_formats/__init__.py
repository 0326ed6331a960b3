"""What we store, and the untrusted readers of what earlier releases stored."""
