"""Simulations for Wang, Chatterji, Haque and Hashimoto, on importance weighting."""
