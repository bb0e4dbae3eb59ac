"""The parts of scripts/bench and scripts/profile."""
