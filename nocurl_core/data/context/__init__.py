"""Rows that are not independent: whose they are, when they were taken, and what came before."""
