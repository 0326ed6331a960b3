"""What to train: sweep files, the presets, and the runs that they stand for."""
