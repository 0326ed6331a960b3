"""The untrusted search for a run of gradient descent that breaks an invariant."""
