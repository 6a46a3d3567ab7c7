"""The parts of units and time that need a pilot graph: traits, and slow noise beside lags."""
