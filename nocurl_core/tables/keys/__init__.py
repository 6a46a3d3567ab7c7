"""The columns that say whose row it is and when it was taken."""
