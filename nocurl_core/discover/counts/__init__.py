"""Tables of categories, scored by their counts, which shows causes that act together."""
