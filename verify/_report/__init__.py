"""What `tailproof check` writes: a page for people, and JSON and JUnit XML for programs."""
