"""Seeded generators of C programs and of plans for them."""
