"""What the Learn page computes: one galaxy, posteriors with known faults, and the lessons."""
