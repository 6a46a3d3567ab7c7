"""Edges of traits: columns that never change within a unit, or within one time."""
