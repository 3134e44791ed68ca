"""The experiments of the two papers. docs/models/papers.md describes them."""
