"""The kernel's reasoning about real numbers: terms, their signs, limits and the rules of proof."""
