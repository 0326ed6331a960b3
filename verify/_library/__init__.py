"""Lemmas about sums, vectors and means, as claim files, with the certificates that prove them."""
