"""A day of meetings and faults through the live loop, on a simulated clock."""
