"""Many experiments that answer one question."""
