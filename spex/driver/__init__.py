"""Driving an engine over input: settings, one pass, and a file split over several cores."""
