"""The default method: predict, project, descend on the potential, fit."""
