"""Untrusted search for claims about finite probability."""
