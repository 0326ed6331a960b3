"""The `tailproof` command: one module a subcommand, each importing its work only when run."""
