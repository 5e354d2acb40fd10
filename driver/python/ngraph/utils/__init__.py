"""Helpers that nGraph programs import."""
