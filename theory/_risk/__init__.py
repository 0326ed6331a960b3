"""Risk bounds for gradient descent on separable data (Schliserman and Koren, NeurIPS 2023)."""
